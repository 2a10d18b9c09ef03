//! URLs, credentials, certificates and incomplete replies, against servers with fixed answers.

use std::sync::{Arc, mpsc};

use rcgen::{BasicConstraints, Certificate, CertificateParams, DnType, IsCa, KeyPair};
use serde_json::{Value, json};

use super::proxy::{Reply, listen, serve};
use crate::support::{Run, Sandbox};

fn seven_hits() -> Value {
    let shards = json!({"total": 2, "successful": 2, "failed": 0});
    json!({"took": 1, "timed_out": false, "_shards": shards, "hits": {"total": {"value": 7, "relation": "eq"}, "hits": []}})
}

fn count(url: &str, environment: &[(&str, &str)], flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&[&["--url", url, "count", "books"], flags].concat());
    Run::of(command.envs(environment.iter().copied()), b"")
}

#[test]
fn search_asks_for_global_statistics_and_whole_results() {
    let (sender, paths) = mpsc::channel();
    let url = serve(move |request| sender.send(request.path.clone()).ok().and(Reply::of(200, seven_hits())));
    Sandbox::new().run(&["--url", &format!("{url}/es/"), "search", "书", "--routing", "a&b=c é"]).ok();
    let query =
        "search_type=dfs_query_then_fetch&allow_partial_search_results=false&routing=a%26b%3Dc%20%C3%A9";
    assert_eq!(paths.recv().unwrap(), format!("/es/%E4%B9%A6/_search?{query}"));
}

#[test]
fn incomplete_reply_is_an_error_and_never_a_shorter_result() {
    let failure = json!([{"shard": 1, "reason": {"type": "exception", "reason": "disk \u{1b}[2J on fire"}}]);
    for (key, value, message) in [
        ("timed_out", json!(true), "timed out"),
        (
            "_shards",
            json!({"total": 2, "successful": 1, "failed": 1, "failures": failure}),
            r"disk \u001b[2J on fire",
        ),
        ("_shards", json!({"total": 2, "successful": 1, "failed": 0}), "1 shard did not answer"),
        ("_shards", json!(null), "not that of OpenSearch"),
    ] {
        let mut reply = seven_hits();
        reply[key] = value;
        let url = serve(move |_| Reply::of(200, reply.clone()));
        for command in ["search", "count", "export"] {
            let run = Sandbox::new().run(&["--url", &url, command, "books", "--retry-for", "0s"]);
            assert_eq!(run.exits(1).says(message).stdout, "");
        }
    }
}

#[test]
fn busy_cluster_is_asked_again_until_the_time_is_up() {
    let mut statuses = [429, 503, 502].into_iter();
    let url = serve(move |_| Reply::of(statuses.next().unwrap_or(200), seven_hits()));
    count(&url, &[], &[]).ok().prints("7").quiet();
    let url = serve(|_| Some(Reply(503, "<h1>Down</h1>".to_owned())));
    count(&url, &[], &["--retry-for", "100ms"]).exits(1).says("Down").says("--retry-for");
}

#[test]
fn next_node_takes_over_from_one_that_fails() {
    let (silent, busy) = (serve(|_| None), serve(|_| Reply::of(503, json!({}))));
    let sound = serve(|_| Reply::of(200, seven_hits()));
    count(&format!("{silent},{busy},{sound}"), &[], &["--retry-for", "0s"]).ok().prints("7");
    count(&silent, &[], &[]).exits(1).says("no answer from").says("check the URL");
}

#[test]
fn credentials_come_from_the_environment_and_are_never_shown() {
    let url = serve(|request| match request.headers.get("authorization").map(String::as_str) {
        Some("Basic bWU6c2VjcmV0" | "ApiKey aWQ6c2VjcmV0") => Reply::of(200, seven_hits()),
        other => Reply::of(401, json!({"error": {"reason": format!("{other:?}")}})),
    });
    count(&url, &[("SHARDWELL_USER", "me"), ("SHARDWELL_PASSWORD", "secret")], &[]).ok().quiet();
    count(&url, &[("SHARDWELL_API_KEY", "aWQ6c2VjcmV0\n")], &[]).ok();
    count(&url, &[("SHARDWELL_API_KEY", "id:secret")], &[]).ok();
    let with_password = url.replace("//", "//me:secret@");
    for run in [
        count(&url, &[("SHARDWELL_API_KEY", "wrong-secret")], &[]).exits(1),
        count(&url, &[("SHARDWELL_API_KEY", "secret\nx")], &[]).exits(1),
        count(&url, &[("SHARDWELL_PASSWORD", "secret")], &[]).exits(2),
        count(&with_password, &[], &[]).exits(2),
        Sandbox::new().run(&["reindex", &format!("{with_password}/books"), "--to", "books"]).exits(2),
    ] {
        assert!(!run.says("SHARDWELL_API_KEY").stderr.contains("secret"));
    }
}

/// A node at 127.0.0.1 with this certificate.
fn serve_tls(cert: &Certificate, key: &KeyPair) -> String {
    let key = rustls::pki_types::PrivateKeyDer::Pkcs8(key.serialize_der().into());
    #[allow(deprecated, reason = "the command uses this provider")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![cert.der().clone()], key);
    listen(Some(Arc::new(tls.unwrap())), |_| Reply::of(200, seven_hits()))
}

/// As `openssl req -x509` makes a certificate: marked as an authority.
fn authority(common_name: &str, alternative_names: &[&str]) -> CertificateParams {
    let names: Vec<_> = alternative_names.iter().map(|&name| name.to_owned()).collect();
    let mut params = CertificateParams::new(names).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params
}

fn count_trusting(url: &str, trusted: &Certificate) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("ca.pem", trusted.pem());
    sandbox.run(&["--url", url, "count", "books", "--ca-cert", "ca.pem"])
}

#[test]
fn self_signed_certificate_is_trusted_if_it_is_given_current_and_for_the_host() {
    let mut expired = authority("127.0.0.1", &["127.0.0.1"]);
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    let stranger = authority("127.0.0.1", &[]).self_signed(&KeyPair::generate().unwrap()).unwrap();
    for (params, status) in [
        (authority("node", &["127.0.0.1"]), 0),
        (authority("127.0.0.1", &[]), 0),
        (authority("127.0.0.1", &["elsewhere"]), 1),
        (authority("elsewhere", &[]), 1),
        (expired, 1),
    ] {
        let key = KeyPair::generate().unwrap();
        let cert = params.self_signed(&key).unwrap();
        let url = serve_tls(&cert, &key);
        count_trusting(&url, &cert).exits(status);
        count_trusting(&url, &stranger).exits(1).says("not trusted");
    }
}

#[test]
fn signed_certificate_is_trusted_through_its_authority_or_by_itself() {
    let (root, root_key) = (authority("root", &[]), KeyPair::generate().unwrap());
    let root_cert = root.self_signed(&root_key).unwrap();
    let (mut node, key) = (authority("node", &["127.0.0.1"]), KeyPair::generate().unwrap());
    node.is_ca = IsCa::NoCa;
    let cert = node.signed_by(&key, &rcgen::Issuer::new(root, root_key)).unwrap();
    let url = serve_tls(&cert, &key);
    count_trusting(&url, &root_cert).ok().prints("7");
    count_trusting(&url, &cert).ok().prints("7");
}

#[test]
fn proxy_is_chosen_by_the_scheme_as_curl_does() {
    let (sender, tunnels) = mpsc::channel();
    let proxy = serve(move |_| sender.send(()).ok().and(None));
    let plain = serve(|_| Reply::of(200, seven_hits()));
    let key = KeyPair::generate().unwrap();
    let secure = serve_tls(&authority("node", &[]).self_signed(&key).unwrap(), &key);
    let proxy = proxy.as_str();
    for (url, environment, is_used) in [
        (&plain, &[("http_proxy", proxy)][..], true),
        (&plain, &[("ALL_PROXY", proxy), ("http_proxy", "")], true),
        (&plain, &[("HTTPS_PROXY", proxy), ("HTTP_PROXY", proxy)], false),
        (&plain, &[("http_proxy", proxy), ("NO_PROXY", "example.org, 127.0.0.0/8")], false),
        (&plain, &[("http_proxy", proxy), ("no_proxy", "example.org"), ("NO_PROXY", "*")], true),
        (&secure, &[("HTTPS_PROXY", proxy), ("ALL_PROXY", &plain)], true),
        (&secure, &[("http_proxy", proxy)], false),
    ] {
        count(url, environment, &[]).exits((is_used || *url == secure).into());
        assert_eq!(tunnels.try_iter().count() > 0, is_used, "{environment:?}");
    }
    let socks = proxy.replace("http://", "socks5://me:secret@");
    assert!(!count(&plain, &[("all_proxy", &socks)], &[]).exits(1).says("SOCKS").stderr.contains("secret"));
}

#[test]
fn certificate_must_be_signed_by_a_trusted_authority() {
    let rcgen::CertifiedKey { cert, signing_key } =
        rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let url = serve_tls(&cert, &signing_key);
    let sandbox = Sandbox::new();
    sandbox.write("ca.pem", cert.pem());
    sandbox.write("empty.pem", "");
    sandbox.run(&["--url", &url, "count", "books"]).exits(1).says("not trusted").says("--ca-cert");
    sandbox.run(&["--url", &url, "count", "books", "--ca-cert", "ca.pem"]).ok().prints("7");
    sandbox.run(&["--url", &url, "count", "books", "--ca-cert", "empty.pem"]).exits(1).says("no certificate");
}

#[test]
fn what_a_cluster_cannot_do_is_refused_before_any_request() {
    let (sender, requests) = mpsc::channel();
    let url = serve(move |_| sender.send(()).ok().and(None));
    let (sandbox, index) = (Sandbox::with_books(), format!("{url}/books"));
    sandbox.run(&["--url", &url, "drop", "books", "--yes"]).exits(2).says("does not run on a cluster");
    sandbox.run(&["--url", &url, "--data", ".", "count", "books"]).exits(2);
    sandbox.run(&["--url", &url, "search", "books", "--after", "x"]).exits(2).says("search_after");
    sandbox.run(&["--url", &url, "delete", "*", "--query", "x"]).exits(1);
    sandbox.run(&["search", &index]).exits(2).says("--url");
    sandbox.run(&["reindex", "books", "--to", &url]).exits(2).says("names no index");
    sandbox.run(&["reindex", "books", "--to", &index, "--drop-routing"]).exits(2).says("--drop-routing");
    sandbox.run(&["reindex", "books", "--replicas", "1"]).exits(2).says("--replicas");
    assert!(requests.try_recv().is_err());
    assert_eq!(sandbox.count("books", "*"), 100);
}
