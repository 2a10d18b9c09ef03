//! Which certificates `--ca-cert` trusts.
//!
//! As in curl, the file may hold the server's own certificate, and a certificate with no alternative names
//! is for its common name. That is what `openssl req -x509` makes, and the rules of the public web refuse it.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::error::{Error as Failure, Result};

#[derive(Debug)]
pub struct Trust {
    given: Vec<CertificateDer<'static>>,
    web: Arc<WebPkiServerVerifier>,
}

impl Trust {
    pub fn read(path: &Path, provider: Arc<CryptoProvider>) -> Result<Self> {
        let unreadable =
            |cause: &dyn Display| Failure::configuration(format!("cannot read {}: {cause}", path.display()));
        let pem = std::fs::read(path).map_err(|cause| unreadable(&cause))?;
        let given: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&pem).collect();
        let given = given.map_err(|cause| unreadable(&cause))?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(given.iter().cloned());
        if roots.is_empty() {
            return Err(Failure::configuration(format!("{} has no certificate in PEM form", path.display())));
        }
        let web = WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build();
        Ok(Self { given, web: web.map_err(Failure::configuration)? })
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let mut verdict = self.web.verify_server_cert(certificate, intermediates, host, ocsp, now).map(drop);
        if verdict.as_ref().is_err_and(lacks_only_a_chain) && self.given.contains(certificate) {
            verdict = verify_server_name(&ParsedCertificate::try_from(certificate)?, host);
        }
        // The name is checked last, so all else is in order if it is at fault.
        if verdict.as_ref().is_err_and(has_no_names) && has_common_name(certificate, host) {
            verdict = Ok(());
        }
        verdict.map(|()| ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.web.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.web.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.web.supported_verify_schemes()
    }
}

/// These faults are found only in a certificate whose dates are valid.
fn lacks_only_a_chain(error: &Error) -> bool {
    match error {
        Error::InvalidCertificate(CertificateError::UnknownIssuer) => true,
        Error::InvalidCertificate(CertificateError::Other(other)) => {
            matches!(other.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
        }
        _ => false,
    }
}

fn has_no_names(error: &Error) -> bool {
    matches!(
        error,
        Error::InvalidCertificate(CertificateError::NotValidForNameContext { presented, .. }) if presented.is_empty()
    )
}

fn has_common_name(certificate: &CertificateDer<'_>, host: &ServerName<'_>) -> bool {
    webpki::EndEntityCert::try_from(certificate).is_ok_and(|parsed| {
        common_name(parsed.subject()).is_some_and(|name| name.eq_ignore_ascii_case(host.to_str().as_bytes()))
    })
}

/// The last common name of a subject, which is a run of sets, each around a pair of an identifier and a value.
fn common_name(mut subject: &[u8]) -> Option<&[u8]> {
    const IDENTIFIER: &[u8] = &[0x55, 0x04, 0x03];
    let mut found = None;
    while !subject.is_empty() {
        let mut set = take_element(&mut subject)?;
        let mut pair = take_element(&mut set)?;
        if take_element(&mut pair)? == IDENTIFIER {
            found = take_element(&mut pair);
        }
    }
    found
}

/// Takes one DER element of up to 255 bytes off the front, and returns its contents.
fn take_element<'a>(der: &mut &'a [u8]) -> Option<&'a [u8]> {
    let ([_, length @ ..=0x7f, rest @ ..] | [_, 0x81, length, rest @ ..]) = *der else { return None };
    let (contents, rest) = rest.split_at_checked((*length).into())?;
    *der = rest;
    Some(contents)
}
