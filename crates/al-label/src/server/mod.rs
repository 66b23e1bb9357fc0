//! The labelling page, served on loopback.

mod api;
mod backend;
mod browsing;
mod calls;
mod guard;
mod layout;
mod page;
mod pictures;
mod samples;

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use axum::middleware;
use axum::serve::ListenerExt;

use crate::{Error, Project, Result};
use backend::Backend;

/// The same from day to day, so that a bookmark or a tab left open goes on working.
const USUAL_PORT: u16 = 8765;

/// A project's page, with its port taken and ready to serve.
pub struct Server {
    project: Project,
    listener: TcpListener,
    address: SocketAddr,
}

impl Server {
    /// Listens on 127.0.0.1 at `port`; 0 is any that is free. Without one it takes 8765 if it can.
    ///
    /// The page shows numbers as they were typed, so the pool is read again unless the project was
    /// opened with [`keeps_numbers_as_typed`](al_data::ReadOptions::keeps_numbers_as_typed).
    pub fn bind(mut project: Project, port: Option<u16>) -> Result<Self> {
        if !project.pool().has_typed_numbers {
            project.rescan(&|_| ())?;
        }
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let wanted = port.unwrap_or(USUAL_PORT);
        let listen = || {
            let listener = match bind(wanted) {
                Err(error) if port.is_none() && error.kind() == ErrorKind::AddrInUse => bind(0)?,
                outcome => outcome?,
            };
            listener.set_nonblocking(true)?;
            Ok((listener.local_addr()?, listener))
        };
        let (address, listener) =
            listen().map_err(Error::io(format!("cannot listen on port {wanted}")))?;
        Ok(Self {
            project,
            listener,
            address,
        })
    }

    /// The page's address.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Serves until Ctrl+C. The process may also be killed at any moment without losing an answer.
    pub fn run(self) -> Result<()> {
        let backend = Backend::start(self.project);
        let app = (page::routes().merge(api::routes()))
            .layer(middleware::from_fn_with_state(
                Arc::clone(&backend),
                guard::guard,
            ))
            .with_state(Arc::clone(&backend));
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
            tokio::select! {
                outcome = axum::serve(listener, app).into_future() => outcome,
                outcome = tokio::signal::ctrl_c() => outcome,
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let outcome = runtime.and_then(|runtime| {
            let outcome = runtime.block_on(serve);
            // An export that is under way is not worth waiting for.
            runtime.shutdown_background();
            outcome
        });
        backend.stop()?;
        outcome.map_err(Error::io("cannot serve the page"))
    }
}
