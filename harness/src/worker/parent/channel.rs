//! The frames on their way to and from one worker. This file does no input or output.

use opinfo_wire::error::{FrameError, MessageError};
use opinfo_wire::request::Request;
use opinfo_wire::response::Response;
use opinfo_wire::writer::Writer;

use crate::worker::os::Inbox;

/// Numbers the requests to a worker, and checks that its responses come in the same order.
pub struct Channel {
    /// The requests that have not been written to the worker in full.
    pub outgoing: Writer,
    /// What has been read from the worker.
    pub inbox: Inbox,
    next_request_number: u32,
    next_response_number: u32,
    has_greeted: bool,
}

impl Channel {
    pub fn new() -> Self {
        Self {
            outgoing: Writer::default(),
            inbox: Inbox::default(),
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
        request.encode(&mut self.outgoing, self.next_request_number)?;
        self.next_request_number = self.next_request_number.wrapping_add(1);
        Ok(())
    }

    /// Decodes the next response, or returns `None` if that has not arrived in full.
    pub fn take_response(&mut self) -> Result<Option<Response>, FrameError> {
        let Inbox { frames, printed, .. } = &mut self.inbox;
        if !self.has_greeted {
            // Until a worker has redirected its stdout, what it prints arrives with the frames.
            printed.push(frames.take_leading_text());
        }
        let Some((number, response)) = frames.take_response()? else { return Ok(None) };
        let is_last = self.next_response_number.wrapping_add(1) == self.next_request_number;
        let has_trailing_bytes = is_last && !frames.is_empty();
        if number != self.next_response_number || has_trailing_bytes {
            return Err(MessageError::UnexpectedResponse.into());
        }
        self.next_response_number = self.next_response_number.wrapping_add(1);
        self.has_greeted = true;
        Ok(Some(response))
    }
}
