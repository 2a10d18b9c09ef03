//! The connections to one node: through its proxy, and with TLS under the certificates that the user trusts.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ClientConnection, StreamOwned};
use ureq::Agent;
use ureq::tls::TlsConfig;
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectProxyConnector, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout,
    TcpConnector, Transport, TransportAdapter,
};

use super::proxy;
use super::trust::Trust;
use crate::error::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// A cluster itself waits a minute for a missing shard before it answers.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);

/// Without `ca_cert`, Mozilla's list is trusted.
pub fn for_node(node: &str, ca_cert: Option<&Path>) -> Result<Agent> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but the other provider is a large C build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .proxy(proxy::for_node(&node.parse().map_err(Error::configuration)?)?)
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider.clone()).build())
        .http_status_as_error(false)
        // A redirect would take documents to a host that the user did not name.
        .max_redirects(0)
        .user_agent(concat!("shardwell/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(SILENCE_TIMEOUT))
        .timeout_per_write(Some(SILENCE_TIMEOUT))
        .build();
    let Some(path) = ca_cert else { return Ok(config.new_agent()) };
    let tls = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(Error::configuration)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Trust::read(path, provider)?))
        .with_no_client_auth();
    let connector = ().chain(ConnectProxyConnector::default()).chain(TcpConnector::default());
    Ok(Agent::with_parts(config, connector.chain(Tls(tls.into())), DefaultResolver::default()))
}

/// ureq's own TLS step cannot be given a verifier.
#[derive(Debug)]
struct Tls(Arc<ClientConfig>);

impl<Plain: Transport> Connector<Plain> for Tls {
    type Out = Either<Plain, Encrypted>;

    fn connect(
        &self,
        to: &ConnectionDetails,
        plain: Option<Plain>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let plain = match plain {
            Some(plain) if to.needs_tls() => plain,
            other => return Ok(other.map(Either::A)),
        };
        let host = to.uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let host =
            ServerName::try_from(host).map_err(|_| ureq::Error::Tls("the host's name is not valid"))?;
        let socket = TransportAdapter::new(plain.boxed(), to.current_time.clone());
        let mut stream = StreamOwned::new(ClientConnection::new(self.0.clone(), host)?, socket);
        stream.sock.set_timeout(to.timeout);
        stream.conn.complete_io(&mut stream.sock)?;
        let buffers = LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Either::B(Encrypted { stream, buffers })))
    }
}

struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.stream.conn.fmt(f)
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, bytes: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..bytes])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let bytes = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(bytes);
        Ok(bytes > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}
