//! The frames on their way to and from one worker. This file does no input or output.

use opinfo_wire::error::{FrameError, MessageError};
use opinfo_wire::frame;
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;

use crate::worker::os::Inbox;

/// Numbers the requests to a worker, and checks that its responses come in the same order.
pub struct Channel {
    /// The encoded requests, of which the first `sent_len` bytes have been written to the worker.
    outgoing: Vec<u8>,
    sent_len: usize,
    /// What has been read from the worker. The first `decoded_len` bytes of its frames are done
    /// with.
    inbox: Inbox,
    decoded_len: usize,
    next_request_number: u32,
    next_response_number: u32,
    has_greeted: bool,
}

impl Channel {
    pub fn new() -> Self {
        Self {
            outgoing: Vec::new(),
            sent_len: 0,
            inbox: Inbox::default(),
            decoded_len: 0,
            // The greeting counts as the response to a request number 0.
            next_request_number: 1,
            next_response_number: 0,
            has_greeted: false,
        }
    }

    pub fn has_greeted(&self) -> bool {
        self.has_greeted
    }

    /// Whether every request has had its response.
    pub fn is_idle(&self) -> bool {
        self.next_response_number == self.next_request_number
    }

    pub fn enqueue(&mut self, request: &Request<'_>) -> Result<(), FrameError> {
        if self.unsent().is_empty() {
            self.outgoing.clear();
            self.sent_len = 0;
        }
        request.encode(&mut self.outgoing, self.next_request_number)?;
        self.next_request_number = self.next_request_number.wrapping_add(1);
        Ok(())
    }

    pub fn unsent(&self) -> &[u8] {
        &self.outgoing[self.sent_len..]
    }

    /// Whether any of the requests that were last enqueued has been written, even in part.
    pub fn has_begun_sending(&self) -> bool {
        self.sent_len > 0
    }

    pub fn mark_sent(&mut self, len: usize) {
        self.sent_len += len;
    }

    pub fn inbox(&self) -> &Inbox {
        &self.inbox
    }

    /// Drops the frames that have been decoded, and returns the inbox for more to be read into.
    pub fn inbox_mut(&mut self) -> &mut Inbox {
        self.inbox.frames.drain(..std::mem::take(&mut self.decoded_len));
        &mut self.inbox
    }

    /// Whether bytes have arrived that are not yet a whole frame.
    pub fn has_partial_frame(&self) -> bool {
        self.decoded_len < self.inbox.frames.len()
    }

    /// Decodes the next response, or returns `None` if that has not arrived in full.
    pub fn take_response(&mut self) -> Result<Option<Response>, FrameError> {
        let Inbox { frames, printed, .. } = &mut self.inbox;
        if !self.has_greeted {
            // Until a worker has redirected its stdout, what it prints arrives with the frames.
            printed.push(frames.drain(..frame::leading_text_len(frames)).as_slice());
        }
        let Some(frame) = frame::decode(&frames[self.decoded_len..])? else { return Ok(None) };
        self.decoded_len += frame.size();
        let is_last = self.next_response_number.wrapping_add(1) == self.next_request_number;
        let has_trailing_bytes = is_last && self.decoded_len < frames.len();
        if frame.number != self.next_response_number || has_trailing_bytes {
            return Err(MessageError::UnexpectedResponse.into());
        }
        let response = Response::decode(&frame)?;
        self.next_response_number = self.next_response_number.wrapping_add(1);
        self.has_greeted = true;
        Ok(Some(response))
    }
}
