//! The socket between the runner and a shim.
//!
//! The runner sends a program's three standard streams, and then its [`Command`](super::Command). The shim answers with
//! [`Report`]s. A message is a line of JSON. When the runner closes its end, or dies, the shim ends all.

use std::{
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    os::{
        fd::{AsFd as _, OwnedFd},
        unix::net,
    },
};

use remit_api::Failure;
use rustix::{
    cmsg_space,
    io::{FdFlags, fcntl_setfd},
    net::{
        RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
        recvmsg, sendmsg,
    },
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader, Interest, Lines},
    net::UnixStream,
};

#[derive(Serialize, Deserialize)]
pub enum Report {
    Started,
    Refused(Failure),
    /// The program has ended with this wait status. The shim is clear if the program has left no process and no trace.
    Ended {
        status: i32,
        is_clear: bool,
    },
}

pub struct Line(Lines<BufReader<UnixStream>>);

impl Line {
    pub fn new(socket: net::UnixStream) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        Ok(Self(BufReader::new(UnixStream::from_std(socket)?).lines()))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut json = serde_json::to_vec(message)?;
        json.push(b'\n');
        self.socket().write_all(&json).await
    }

    /// Nothing, once the other end has gone. No message is lost if this is cancelled.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(&self.0.next_line().await.ok()??).ok()
    }

    pub async fn send_streams(&mut self, streams: &[OwnedFd; 3]) -> io::Result<()> {
        let (socket, streams) = (&*self.socket(), streams.each_ref().map(OwnedFd::as_fd));
        let send = || {
            let mut space = [MaybeUninit::uninit(); cmsg_space!(ScmRights(3))];
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&streams));
            // Descriptors travel only with data.
            Ok(sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?)
        };
        socket.async_io(Interest::WRITABLE, send).await.map(drop)
    }

    /// Nothing, once the other end has gone.
    pub async fn receive_streams(&mut self) -> Option<[OwnedFd; 3]> {
        let socket = &*self.socket();
        let receive = || {
            let mut space = [MaybeUninit::uninit(); cmsg_space!(ScmRights(3))];
            let mut control = RecvAncillaryBuffer::new(&mut space);
            recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
            let Some(RecvAncillaryMessage::ScmRights(streams)) = control.drain().next() else { return Ok(Vec::new()) };
            streams.map(|stream| Ok(fcntl_setfd(&stream, FdFlags::CLOEXEC).map(|()| stream)?)).collect()
        };
        socket.async_io(Interest::READABLE, receive).await.ok()?.try_into().ok()
    }

    /// Says that nothing more will come. Reports can still be received.
    pub async fn hang_up(&mut self) {
        // It fails when the other end has gone first.
        self.socket().shutdown().await.ok();
    }

    /// Waits until the other end hangs up.
    pub async fn closed(&mut self) {
        self.0.next_line().await.ok();
    }

    fn socket(&mut self) -> &mut UnixStream {
        self.0.get_mut().get_mut()
    }
}
