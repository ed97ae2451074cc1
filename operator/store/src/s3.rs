//! The store in a bucket of S3, or of a server that speaks its protocol.

use std::{fmt, sync::Arc, time::Duration};

use futures::TryStreamExt as _;
use object_store::{
    BackoffConfig, Certificate, ClientOptions, Error, ObjectStore as _, ObjectStoreExt as _, RetryConfig,
    aws::AmazonS3Builder, path::Path, prefix::PrefixStore,
};

use crate::{NEXT_ROOT, Store, StoreError, failure::describe, memory::Turns};

/// The longest silence. A limit on a whole request would cut a large download short.
const SILENCE: Duration = Duration::from_secs(20);
/// Few, since whoever needs the store tries again too, and meanwhile says why it waits.
const RETRIES: usize = 3;
/// An empty object, outside the layout, that is written at each start.
const PROBE: &str = "probe";

/// Where a store lies, and the way in.
pub struct Bucket {
    /// It must exist.
    pub name: String,
    /// The store's folder in the bucket, or nothing.
    pub prefix: String,
    /// What requests are signed for.
    pub region: String,
    /// A server other than Amazon's. The bucket's name goes in the path.
    pub endpoint: Option<String>,
    /// Certificates in PEM, which are trusted besides the system's.
    pub authorities: Vec<u8>,
    /// What requests are signed with.
    pub credentials: Credentials,
}

/// How Remit proves itself to S3.
pub enum Credentials {
    /// An access key.
    Keys {
        /// Its id.
        id: String,
        /// Its secret.
        secret: String,
    },
    /// The role that the `AWS_` variables name, or else that of the machine, from its metadata service.
    CloudIdentity,
}

/// Why a bucket cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    /// The settings are wrong.
    #[error("{0}")]
    Refused(String),
    /// A later try may succeed.
    #[error("{0}")]
    OutOfReach(StoreError),
}

impl Store {
    /// A store in a bucket that has been tried. The process must have installed a crypto provider for rustls.
    pub async fn s3(bucket: &Bucket) -> Result<Self, Unusable> {
        let objects = bucket.connect().map_err(|error| Unusable::Refused(describe(&error)))?;
        let refused = |what: &str, error| Err(Unusable::Refused(format!("{what}: {}", describe(error))));
        match &objects.put(&PROBE.into(), "".into()).await {
            Err(error @ Error::NotFound { .. }) => return refused("there is no such bucket", error),
            Err(error @ (Error::PermissionDenied { .. } | Error::Unauthenticated { .. })) => {
                return refused("the credentials are wrong, or may not write there", error);
            }
            // A store that is full must still open, to be read and swept.
            _ => {}
        }
        // This also tries the right to list, without which S3 calls an object that is missing forbidden.
        let listed = objects.list(Some(&NEXT_ROOT.into())).try_next().await;
        match listed.map_err(|error| Unusable::OutOfReach(StoreError::of(error)))? {
            Some(_) => Err(Unusable::Refused(StoreError::Newer.to_string())),
            None => Ok(Self { objects: Arc::new(objects), turns: Turns::default() }),
        }
    }
}

impl Bucket {
    fn connect(&self) -> Result<PrefixStore<object_store::aws::AmazonS3>, Error> {
        let is_plain = self.endpoint.as_ref().is_some_and(|url| url.starts_with("http://"));
        let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(SILENCE).with_allow_http(is_plain);
        let authorities = Certificate::from_pem_bundle(&self.authorities)?;
        let builder = match &self.credentials {
            Credentials::Keys { id, secret } => {
                AmazonS3Builder::new().with_access_key_id(id).with_secret_access_key(secret)
            }
            Credentials::CloudIdentity => AmazonS3Builder::from_env(),
        };
        let builder = match &self.endpoint {
            Some(endpoint) => builder.with_endpoint(endpoint),
            // Amazon's certificate does not cover a host whose bucket has a dot.
            None => builder.with_virtual_hosted_style_request(!self.name.contains('.')),
        };
        let objects = builder
            .with_bucket_name(&self.name)
            .with_region(&self.region)
            // Objects are removed one by one, and not every server has the request for many.
            .with_disable_bulk_delete(true)
            .with_client_options(authorities.into_iter().fold(options, ClientOptions::with_root_certificate))
            .with_retry(RetryConfig { backoff: BackoffConfig::default(), max_retries: RETRIES, retry_timeout: SILENCE })
            .build()?;
        Ok(PrefixStore::new(objects, Path::parse(&self.prefix)?))
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s3://{}/{} at {}", self.name, self.prefix, self.endpoint.as_ref().unwrap_or(&self.region))
    }
}
