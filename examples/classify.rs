//! Classifies several pull requests at once, as a bot would.
//!
//! ```sh
//! GH_TOKEN=… cargo run --example classify -- github.com acme/shop 1234 1235
//! ```

use std::io::Write;

use ci_flake_classifier::{Client, Options};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [host, repo, numbers @ ..] = arguments.as_slice() else {
        return Err("give a host, a repository and the numbers of pull requests".into());
    };
    let token = std::env::var("GH_TOKEN").map_err(|_| "set GH_TOKEN")?;
    let client = Client::new(host, &token)?;

    let mut tasks = Vec::new();
    for number in numbers {
        let (client, repo, number) = (client.clone(), repo.clone(), number.parse()?);
        tasks.push(tokio::spawn(async move {
            client.classify(&repo, number, &Options::default()).await
        }));
    }

    let mut out = std::io::stdout();
    for task in tasks {
        let report = task.await??;
        let (number, status) = (report.pr_number, report.status);
        writeln!(out, "#{number} {status:?}: {}", report.next_step.summary)?;
        for check in &report.classifications {
            writeln!(out, "  {}: {}", check.check_name, check.reason)?;
        }
    }
    Ok(())
}
