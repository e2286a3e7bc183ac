//! An HTTP proxy that reaches one [`Server`] and nothing else.

use std::io::{self, BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread;

use super::{Port, Request, Server};

/// It listens until the process ends.
pub struct Proxy(SocketAddr);

impl Proxy {
    /// Each request that it passes on gets a `via` header.
    pub fn before(server: &Server) -> Self {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port is free");
        let (address, allowed) = (
            listener.local_addr().expect("the listener is bound"),
            server.addresses,
        );
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                thread::spawn(move || relay(&client, allowed));
            }
        });
        Self(address)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0)
    }
}

fn relay(mut client: &TcpStream, allowed: [SocketAddr; 2]) -> io::Result<()> {
    let mut reader = BufReader::new(client);
    while let Some(Request {
        method,
        path: url,
        headers,
        body,
        ..
    }) = Request::read(Port::Api, &mut reader)
    {
        let on =
            |address: SocketAddr| Some((address, url.strip_prefix(&format!("http://{address}/"))?));
        let (address, path) = allowed
            .into_iter()
            .find_map(on)
            .ok_or(io::ErrorKind::PermissionDenied)?;
        let headers: String = headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let mut upstream = TcpStream::connect(address)?;
        write!(
            upstream,
            "{method} /{path} HTTP/1.1\r\n{headers}via: 1.1 proxy\r\n\r\n{body}"
        )?;
        // The server hangs up after its reply once it sees that no other request will come.
        upstream.shutdown(Shutdown::Write)?;
        io::copy(&mut upstream, &mut client)?;
    }
    Ok(())
}
