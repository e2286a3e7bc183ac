//! `backtest`: each past failure is judged without hindsight, and labelled by what happened next.

mod hindsight;
mod outcomes;
mod output;
mod thrift;

use serde_json::Value;

use crate::support::{Product, Server, World};

fn backtest(world: World, flags: &[&str]) -> Value {
    let server = Server::start(world);
    let result = run(&Product::new(&server), flags);
    assert_eq!(server.take_writes(), [""; 0]);
    result
}

fn run(product: &Product, flags: &[&str]) -> Value {
    product.run([&["backtest"], flags].concat()).json()
}

fn cases(result: &Value) -> &[Value] {
    result["cases"].as_array().expect("cases are a list")
}

/// One field of each case of a pull request, oldest first.
fn of_pull<'a>(result: &'a Value, number: u64, field: &str) -> Vec<&'a str> {
    let its_own = cases(result)
        .iter()
        .rev()
        .filter(|case| case["pr_number"] == number);
    its_own.filter_map(|case| case[field].as_str()).collect()
}
