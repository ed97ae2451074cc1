//! Cuts a stream of bytes into log entries, never in the middle of a secret or a character.

use std::collections::VecDeque;

use remit_api::protocol::LogKind;

use super::Log;

/// A longer line becomes several entries.
const MAX_LINE: usize = 16 << 10;
const TAIL_LINES: usize = 5;

pub struct Lines<'a> {
    log: &'a Log,
    kind: LogKind,
    line: Vec<u8>,
    tail: VecDeque<String>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(log: &'a Log, kind: LogKind) -> Self {
        Self { log, kind, line: Vec::new(), tail: VecDeque::new() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(MAX_LINE).flat_map(|chunk| chunk.split_inclusive(|&byte| byte == b'\n')) {
            if let Some(end) = piece.strip_suffix(b"\n") {
                self.line.extend_from_slice(end);
                self.line.pop_if(|byte| *byte == b'\r');
                self.end_line();
            } else {
                self.line.extend_from_slice(piece);
                // Enough is held back to see the whole of a secret that starts before the cut.
                self.shorten_to(MAX_LINE + self.log.redactor.longest());
            }
        }
    }

    /// Ends the stream, and gives its last few lines that are not blank.
    pub fn finish(mut self) -> String {
        if !self.line.is_empty() {
            self.end_line();
        }
        Vec::from(self.tail).join("\n")
    }

    fn end_line(&mut self) {
        self.shorten_to(MAX_LINE);
        self.emit(self.line.len());
    }

    fn shorten_to(&mut self, length: usize) {
        while self.line.len() > length {
            let continues_a_character = |at: &usize| self.line[*at] & 0xc0 == 0x80;
            let cut = (MAX_LINE - 3..=MAX_LINE).rfind(|at| !continues_a_character(at)).unwrap_or(MAX_LINE);
            let secret = self.log.redactor.spans(&self.line).into_iter().find(|span| span.contains(&cut));
            self.emit(secret.filter(|span| span.start < cut).map_or(cut, |span| span.end));
        }
    }

    fn emit(&mut self, length: usize) {
        let text = self.log.redactor.redact(self.line.drain(..length).as_slice());
        self.log.append(self.kind, &text);
        if !text.trim().is_empty() {
            if self.tail.len() == TAIL_LINES {
                self.tail.pop_front();
            }
            self.tail.push_back(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secrets::Redactor;

    #[test]
    fn a_cut_splits_no_secret_and_no_character() {
        for (padding, piece) in (MAX_LINE - 20..MAX_LINE + 2).flat_map(|padding| [(padding, 7), (padding, 1 << 20)]) {
            let log = Log::new(Redactor::new(&["swordfish".into()]).unwrap());
            let text = format!("{}€swordfish€{}", "x".repeat(padding), "y".repeat(40));
            let mut lines = log.lines(LogKind::Stdout);
            text.as_bytes().chunks(piece).for_each(|bytes| lines.push(bytes));
            lines.finish();

            let entries = log.next_batch(0).unwrap().entries;
            assert_eq!(entries.len(), 2);
            let joined: String = entries.into_iter().map(|entry| entry.text).collect();
            assert_eq!(joined, text.replace("swordfish", "[redacted]"));
        }
    }
}
