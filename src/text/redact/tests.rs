//! Every credential here is invented when the test runs, and opens nothing.

use proptest::prelude::*;

use super::{redact, redact_words};

const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn invented(alphabet: &str, length: usize, seed: u64) -> String {
    let mut state = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut next = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        char::from(alphabet.as_bytes()[(state >> 33) as usize % alphabet.len()])
    };
    (0..length).map(|_| next()).collect()
}

/// In a shape, `<V>` is a value with digits, `<W>` one of letters alone, `<L>` a long one, and `<P>`
/// a password that a person chose. Each must be masked, and all else stay.
#[track_caller]
fn assert_masked(shapes: &[&str]) {
    let mut misses = Vec::new();
    for (seed, shape) in (0..).zip(shapes) {
        let values = [
            (
                "<V>",
                format!(
                    "{}7{}2",
                    invented(LETTERS, 5, seed),
                    invented(LETTERS, 7, seed + 99)
                ),
            ),
            ("<W>", invented(LETTERS, 14, seed)),
            ("<L>", invented(LETTERS, 34, seed)),
            ("<P>", ["sword", "fish"].concat()),
        ];
        let (mut text, mut expected) = ((*shape).to_owned(), (*shape).to_owned());
        for (hole, value) in values {
            text = text.replace(hole, &value);
            expected = expected.replace(hole, "***");
        }
        if redact(&text) != expected {
            misses.push(format!("{text} gives {}", redact(&text)));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn a_credential_in_a_command_is_masked() {
    assert_masked(&[
        "curl -sS -u ci:<P> https://files.example failed",
        "curl --user 'ci@shop.example:<V>' -f",
        "curl -u <L>: https://pay.example",
        "['curl', '-u', 'ci:<V>', '-f']",
        "helm registry login -u ci -p <P> charts.example",
        r#"["docker","login","-p","<V>"]"#,
        "vault write --token <V> a=b",
        "psql --password=<P> shop",
        "Command '['pg_dump', '--db-password', '<P>', 'shop']' timed out",
        r#"Command { args: ["--api-key" "<V>"] }"#,
        "mysqldump -h db -p<V> shop",
        "('mysql', '-uroot', '-p<P>')",
        "sshpass -p '<P>' ssh build.example",
        "redis-cli -h cache -a <V> ping",
        "sqlcmd -S db -U sa -P <V>",
        "dotnet nuget push a.nupkg -k <L>",
        "keytool -list -storepass <P>",
        "openssl pkcs12 -passin pass:<P> -in a.p12",
        "mvn -Dsonar.token=<V> verify",
        "CREATE USER ci IDENTIFIED BY '<P>';",
        "ALTER ROLE ci WITH PASSWORD '<P>'",
        "get(url, auth=('ci', '<P>'))",
    ]);
}

#[test]
fn a_credential_in_a_printed_structure_is_masked() {
    assert_masked(&[
        "{'SECRET_KEY_BASE': '<V>', 'DEBUG': True}",
        r#"{"password":"<P>","user":"ann"}"#,
        r#"{\"client_secret\": \"<P>\"}"#,
        r#"{\\\"accessToken\\\":\\\"<W>\\\"}"#,
        r#"{:password=>"<P>", "api_key" => "<W>"}"#,
        "[db_password] => <P>",
        "[\"password\"]=>\n  string(9) \"<P>\"",
        "{User:ann Password:<P>} map[token:<V>]",
        r#"Config { password: Some("<P>"), port: 1 }"#,
        "Settings(password=SecretStr('<P>'), apiKey=<W>, port=1)",
        "Login[user=ann, password=<P>]",
        "<password><P></password>",
        r#"<add key="ApiKey" value="<V>" />"#,
        r#"{"name": "DB_PASSWORD", "value": "<P>"}"#,
        "- name: DB_PASSWORD\n  value: <P>\n",
        "{&quot;password&quot;:&quot;<P>&quot;}",
        r"{\u0022password\u0022:\u0022<P>\u0022}",
        "%7B%22password%22%3A%22<P>%22%7D",
        "[('password', '<V>')]",
        "{'password': ['<P>']}",
        "os.environ['API_TOKEN'] = '<V>'",
        r#"{"auths": {"registry.example": {"auth": "<L>"}}}"#,
        "{ password: \x1b[32m'<P>'\x1b[39m }",
    ]);
}

#[test]
fn a_credential_in_a_header_is_masked() {
    assert_masked(&[
        "Authorization: Bearer <V>",
        "> Proxy-Authorization: Basic <W>",
        "{'authorization': b'Token <V>'}",
        "Authorization: <L>",
        r#"http.Header{"Authorization":[]string{"Basic <V>"}}"#,
        "map[Authorization:[Bearer <V>]]",
        "(b'x-api-key', b'<V>')",
        "-H 'PRIVATE-TOKEN: <V>'",
        "Cookie: theme=dark; shop=<V>; csrf=<W>",
        "'set-cookie': ['id=<V>; Max-Age=31536000; Domain=shop1.example']",
        "cookies={'sessionid': '<V>'}",
    ]);
}

#[test]
fn a_credential_in_a_setting_is_masked() {
    assert_masked(&[
        "Server=db;User Id=sa;Pwd=<P>;Initial Catalog=shop",
        "AccountName=shop;AccountKey=<L>;EndpointSuffix=core.example",
        "host=db password=<P> sslmode=off",
        "export SMTP_PASS=\"<P>\"",
        "PGPASSWORD=<P> psql",
        "STRIPE_KEY=<V> SECRET_OF_THE_SHOP=<V>",
        "aws_secret_access_key = <L>",
        "database:\n  password: <P>\n  port: 5432",
        "//registry.example/:_authToken=<V>",
        "user=ann&password=<P>&next=home",
        "machine git.example login ci password <V>",
        "Incorrect API key provided: <V>",
        "the token '<V>' has expired",
    ]);
}

#[test]
fn a_password_is_masked_whole_whatever_it_holds() {
    for (text, expected) in [
        ("DB_PASSWORD=a&b*c;d)e'f,9 next", "DB_PASSWORD=*** next"),
        ("AccountKey=ab+/cd12ef==;Port=1", "AccountKey=***;Port=1"),
        (
            r#"{"password": "a\"b c\\", "n": 1}"#,
            r#"{"password": "***", "n": 1}"#,
        ),
        ("passphrase: 'ripe plum on ice'", "passphrase: '***'"),
        ("{'password': 'cut9short", "{'password': '***"),
        ("redis://:p@ss@cache:6379", "redis://:***@cache:6379"),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn a_credential_in_an_address_is_masked() {
    assert_masked(&[
        "postgres://app:<P>@db/shop",
        "smtp://ann@shop.example:<P>@mail.example",
        "https://<L>@git.example/shop.git",
        r"https:\/\/ci:<P>@git.example",
        "app:<P>@tcp(db:3306)/shop",
        "jdbc:oracle:thin:app/<P>@db:1521",
        "https://blob.example/log?sv=1&sig=<V>&se=2",
        "https://s3.example/a?X-Amz-Signature=<V>&X-Amz-Security-Token=<L>",
        "https://maps.example/?q=a&key=<L>",
        "https://login.example/back?code=<L>&state=1",
        "?next=%2Fa%3Faccess_token%3D<V>",
    ]);
}

#[test]
fn a_vendors_token_is_masked_wherever_it_stands() {
    let prefixes = "ghp_ github_pat_ glpat- glrt- hf_ xoxb- npm_ sk-ant- sk_test_ dckr_pat_ ya29. hvs. shpat_ AIza";
    for (seed, prefix) in (0..).zip(prefixes.split(' ')) {
        let token = format!("{prefix}{}", invented(LETTERS, 36, seed));
        assert_eq!(redact(&format!("{token} is invalid")), "*** is invalid");
        assert_eq!(redact(&format!(r"'a\n{token}'")), r"'a\n***'");
    }
}

/// Its `BEGIN` line, its body and its `END` line.
fn private_key(seed: u64) -> Vec<String> {
    let marker = |word: &str| format!("{0}{word} RSA PRIVATE KEY{0}", "-".repeat(5));
    let mut lines = vec![marker("BEGIN")];
    lines.extend((0..8).map(|line| invented(BASE64, 64, seed * 10 + line)));
    lines.extend([invented(BASE64, 7, seed) + "=", marker("END")]);
    lines
}

#[test]
fn any_stretch_of_a_private_key_is_masked_however_it_is_printed() {
    let joins = [
        "\n",
        "\r\n",
        "\nE       ",
        r"\n",
        r"\\n",
        " ",
        "\\n' +\n  '",
        "\n#8 0.31 ",
    ];
    for (seed, join) in (0..).zip(joins) {
        let key = private_key(seed);
        for stretch in [0..11, 0..4, 3..11, 2..7, 5..10, 4..5] {
            let lines = &key[stretch];
            let text = format!("Error: bad key\n{}", lines.join(join));
            assert_eq!(redact(&text), "Error: bad key\n***", "{text}");
        }
    }
}

#[test]
fn a_private_key_is_masked_behind_a_loggers_name_and_where_its_lines_are_cut() {
    let key = private_key(1);
    let logged = format!("[INFO] {}\n[INFO] done", key[2..6].join("\n[INFO] "));
    assert_eq!(redact(&logged), "[INFO] ***\n[INFO] done");
    let cut = format!("{}...\n{}…\nexit 1", &key[2][..40], &key[3][..40]);
    assert_eq!(redact(&cut), "***\nexit 1");
    let abridged = format!(
        r"assert '...{}\n{}\n{}\n' == ''",
        &key[8][20..],
        key[9],
        key[10]
    );
    assert_eq!(redact(&abridged), r"assert '***\n' == ''");
    let unwrapped = format!("got MIIEvQ{}{}", "IBADANBg", key[1..9].concat());
    assert_eq!(redact(&unwrapped), "got ***");
}

#[test]
fn what_is_plainly_no_secret_stays() {
    let (hash, data) = (invented("0123456789abcdef", 64, 1), invented(BASE64, 64, 2));
    let with_values = [
        hash.clone(),
        format!("cache key: Linux-npm-{hash}, CACHE_KEY={hash}"),
        format!("docker.io/library/node@sha256:{hash}"),
        format!("integrity sha384-{data}"),
        format!("expected: {data}\n  actual: {data}"),
        format!("-----BEGIN CERTIFICATE-----\n{data}\n{data}\n-----END CERTIFICATE-----"),
        format!("order {} was not found", &data[..14]),
    ];
    let texts = [
        "Unexpected token: undefined",
        "Unexpected token Uint8ArrayConstructor in JSON",
        "assert Token(kind='NUMBER') == {'token': 'IDENTIFIER'}",
        "expected password to be rejected",
        "{'password': ['This field is required.'], 'secret': None}",
        r#"{"password": "is too short (minimum is 12 characters)"}"#,
        r#"{"password": "required", "token_type": "bearer", "max_tokens": 12345678}"#,
        "fields ['password', 'username1'] are missing",
        "the --password argument is required; use --password-stdin instead",
        "PASSWORD=${DB_PASSWORD} TOKEN=$GITHUB_TOKEN password=<hidden> password=[FILTERED]",
        "PWD=/home/runner/work/shop2/shop2 PASSWORD_FILE=/run/secrets/db1",
        "def log_in(password: str):\n    password = make_password()",
        "tests/test_password.py::test_token[password=short] FAILED",
        "auth::token::refreshes_after_401 ... FAILED",
        "at Client.useSession (/app/.next/chunks/5f3a9c1e7b.js:1:2)",
        "manifest for registry.example/shop/auth:5f3a9c1e7b not found",
        "connect(password=getenv('DB_PASSWORD'), token='', user='a1b2c3d4e5')",
        "--- PASS: TestHTTP2OverTLS13 (0.00s)",
        "test_reset_password: AssertionError",
        "TestShouldReturnErrorWhenUserIsNotFoundInTheDbAndCacheIsEmptyToo",
        "KeyError: 'user_12345678', primary_key=123456789",
        "secret \"shop-tls-2026\" not found",
        "task-runner-with-a-very-long-name calls hf_hub_download_with_retries",
        "docker run -u 1000:1000 -p 8080:8080 -u www-data:www-data mysql:8",
        "mysql -h db -p shop_test_1 --port=3306",
        "cargo test -p login-service2 && mkdir -p target/debug1",
        "ssh://git@git.example:2222/shop.git http://localhost:4873/@shop/ui@1.2.0",
        "Authorization: Bearer undefined; Basic authentication failed",
        "Cookie: theme=dark; locale=en-GB",
        r#""jsonwebtoken": "^9.0.2-beta.1""#,
    ];
    let changed: Vec<_> = (with_values.iter().map(String::as_str).chain(texts))
        .filter(|text| redact(text) != *text)
        .map(redact)
        .collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn a_word_of_a_command_is_masked_for_the_flag_before_it() {
    let words = |line: &str| line.split('|').map(str::to_owned).collect::<Vec<_>>();
    for (command, expected) in [
        (
            "psql|--password|ripe9plum on ice|-q",
            "psql|--password|***|-q",
        ),
        ("psql|--password=ripe9plum on ice", "psql|--password=***"),
        (
            "psql|postgres://a:plum@db/shop",
            "psql|postgres://a:***@db/shop",
        ),
        (
            "sh|-c|run --token plum12345 && é",
            "sh|-c|run --token *** && é",
        ),
    ] {
        assert_eq!(redact_words(&words(command)), words(expected));
    }
}

/// What credentials and their surroundings are made of, with `|` between.
const PIECES: &str = "password|token|Cookie|Authorization|Bearer|--secret|-u|-p|mysql|login|key|value|hf_|ghp_|://|@|=|:|=>\
    | | |\n|\\n|\\|\"|'|;|&|?|,|.|(|)|[|<|>|/|*|***|é|…|a|swordfish|x7Kq2mPz9w|-----END PRIVATE KEY-----";

proptest! {
    #[test]
    fn masking_twice_changes_nothing_more(picks in prop::collection::vec(any::<prop::sample::Index>(), 0..24)) {
        let line = invented(BASE64, 64, 3);
        let pieces: Vec<&str> = PIECES.split('|').chain([line.as_str()]).collect();
        let words: Vec<String> = picks.iter().map(|pick| (*pick.get(&pieces)).to_owned()).collect();
        let once = redact(&words.concat()).into_owned();
        prop_assert_eq!(redact(&once), once.as_str());
        prop_assert_eq!(redact_words(&words).len(), words.len());
    }
}
