//! What the store holds, read from the test cluster's MinIO and not through Remit.

use std::{collections::BTreeMap, env, fmt::Write as _, fs, process::Command};

use remit_api::Digest;

use crate::support::{Outcome, Process, host};

/// The keys that start so, in a namespace's folder.
pub fn keys(namespace: &str, start: &str) -> Vec<String> {
    let mut keys = Vec::new();
    loop {
        // curl signs a query as it is written, which must be in order and fully encoded.
        let after = keys.last().map_or("", String::as_str);
        let query = format!("list-type=2&prefix=tests/v1/{namespace}/{start}&start-after={after}").replace('/', "%2F");
        let page = curl(&format!("url = {}?{query}", url())).ok();
        keys.extend(page.split("<Key>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.to_owned())));
        if !page.contains("<IsTruncated>true") {
            return keys;
        }
    }
}

pub fn put_empty(namespace: &str, key: &str) {
    let upload = "request = PUT\nheader = \"content-type: application/octet-stream\"\ndata-binary = \"\"";
    curl(&format!("{upload}\nurl = {}/tests/v1/{namespace}/{key}", url())).ok();
}

/// The objects on one of a namespace's shelves, each under the digest of what was read.
pub fn shelf(namespace: &str, shelf: &str) -> BTreeMap<Digest, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let mut requests = String::new();
    for key in keys(namespace, &format!("{shelf}/")) {
        let file = folder.path().join(key.replace('/', "-"));
        writeln!(requests, "url = {}/{key}\noutput = \"{}\"", url(), file.display()).unwrap();
    }
    if !requests.is_empty() {
        curl(&requests).ok();
    }
    let objects = fs::read_dir(folder.path()).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    objects.map(|bytes| (Digest::of(&bytes), bytes)).collect()
}

pub fn answers() -> bool {
    curl(&format!("url = {}?location=", url())).code == Some(0)
}

/// As in `tests/harness/s3`.
fn url() -> String {
    format!("https://{}:9000/remit", host())
}

fn curl(requests: &str) -> Outcome {
    let home = format!("{}/s3", env::var("REMIT_CLUSTER_STATE").unwrap());
    let [id, secret] = ["id", "secret"].map(|name| fs::read_to_string(format!("{home}/{name}")).unwrap());
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--show-error", "--fail", "--noproxy", "*", "--config", "-"]);
    curl.args(["--cacert", &format!("{home}/ca.crt"), "--aws-sigv4", "aws:amz:us-east-1:s3"]);
    curl.args(["--header", &format!("x-amz-content-sha256: {}", Digest::of(&[]).hex())]);
    Process::start(curl, &format!("user = {id}:{secret}\n{requests}\n")).finish()
}
