//! Turns the next reply into an answer that suits the client.

use std::{collections::VecDeque, fmt::Write as _};

use serde_json::{Value, json};

use super::{Api, Manner, Reply, Request, Usage};

/// What a verbose model says if nothing limits it.
const LONGEST_ANSWER: u64 = 128_000;

pub struct Script {
    replies: VecDeque<Reply>,
    pub requests: Vec<Request>,
    /// The query for which an agent's tool is about to ask.
    search: Option<String>,
}

pub enum Move {
    Answer(Answer),
    Refuse { status: u16, message: String, headers: Vec<(&'static str, String)> },
    Hang,
}

/// An answer, in no API's form yet.
pub struct Answer {
    /// Makes its ids unique.
    pub number: usize,
    pub parts: Vec<Part>,
    pub cut_short: bool,
    pub usage: Option<Usage>,
    pub interruption: Option<Manner>,
}

pub enum Part {
    Thought(String),
    Text(String),
    Call(String, Value),
    Search(String),
}

impl Answer {
    pub fn calls_a_tool(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Call(..)))
    }

    /// Each part, with an id.
    pub fn parts(&self) -> impl Iterator<Item = (String, &Part)> {
        self.parts.iter().enumerate().map(|(index, part)| (format!("{}x{index}", self.number), part))
    }
}

impl Script {
    pub fn new(replies: impl IntoIterator<Item = Reply>) -> Self {
        Self { replies: replies.into_iter().collect(), requests: Vec::new(), search: None }
    }

    pub fn play(&mut self, request: &Request) -> Move {
        self.requests.push(request.clone());
        let (number, usage) = (self.requests.len(), Some(Usage::default()));
        let mut answer = Answer { number, parts: Vec::new(), cut_short: false, usage, interruption: None };
        if let Some(query) = self.search.take().filter(|_| request.has_hosted_search()) {
            answer.parts = vec![Part::Search(query), Part::Text("One page was found.".into())];
            return Move::Answer(answer);
        }
        self.add_next(request, &mut answer).unwrap_or(Move::Answer(answer))
    }

    fn add_next(&mut self, request: &Request, answer: &mut Answer) -> Option<Move> {
        let opening = request.system() + request.messages().first().map_or("", String::as_str);
        let rules_out = |manner: &Manner| matches!(manner, Manner::OnlyFor(text) if !opening.contains(text));
        let next = self.replies.iter().position(|reply| !reply.manners().any(rules_out));
        let reply = next.and_then(|at| {
            let stays = self.replies[at].manners().any(|manner| matches!(manner, Manner::Forever));
            if stays { self.replies.get(at).cloned() } else { self.replies.remove(at) }
        });
        let reply = reply.unwrap_or(Reply::Error(400, "the script has no more replies".into()));
        self.add(reply, request, answer)
    }

    /// Gives a move only if the reply is no answer at all.
    fn add(&mut self, reply: Reply, request: &Request, answer: &mut Answer) -> Option<Move> {
        let part = match reply {
            Reply::Text(text) => Part::Text(text),
            Reply::CutShort(text) => {
                answer.cut_short = true;
                Part::Text(text)
            }
            Reply::Json(value) if request.offers("StructuredOutput") => Part::Call("StructuredOutput".into(), value),
            Reply::Json(value) => Part::Text(value.to_string()),
            Reply::Shell(command) => shell(request, &command),
            Reply::Write(path, text) => write(request, &path, &text),
            Reply::Call(tool, arguments) => Part::Call(tool, arguments),
            Reply::Mcp(server, tool, arguments) => match request.api {
                Api::Gemini => Part::Call(format!("mcp_{server}_{tool}"), arguments),
                Api::Responses if request.offers(&tool) => Part::Call(format!("mcp__{server}.{tool}"), arguments),
                Api::Responses => codex(request, &format!("mcp__{server}.{tool}"), arguments),
                Api::Anthropic | Api::OpenAi => Part::Call(format!("mcp__{server}__{tool}"), arguments),
            },
            Reply::Search(query) if request.has_hosted_search() => {
                answer.parts.push(Part::Search(query));
                return self.add_next(request, answer);
            }
            Reply::Search(query) if request.api == Api::Responses => {
                codex(request, "web.run", json!({"search_query": [{"q": query}]}))
            }
            Reply::Search(query) => {
                let tool = if request.api == Api::Gemini { "google_web_search" } else { "WebSearch" };
                Part::Call(tool.into(), json!({"query": self.search.insert(query)}))
            }
            Reply::Together(replies) => return replies.into_iter().find_map(|reply| self.add(reply, request, answer)),
            Reply::Error(status, message) => return Some(Move::Refuse { status, message, headers: Vec::new() }),
            Reply::Hang => return Some(Move::Hang),
            Reply::With(manner, reply) => {
                let mut other = self.add(*reply, request, answer);
                match (manner, &mut other) {
                    (Manner::Header(name, value), Some(Move::Refuse { headers, .. })) => headers.push((name, value)),
                    (Manner::Thinking(thoughts), _) => answer.parts.insert(0, Part::Thought(thoughts)),
                    (Manner::Usage(usage), _) => answer.usage = Some(usage),
                    (Manner::NoUsage, _) => answer.usage = None,
                    (Manner::Verbose, _) => {
                        answer.usage.get_or_insert_default().output = request.max_tokens().unwrap_or(LONGEST_ANSWER);
                    }
                    (manner @ (Manner::Stalling | Manner::BreakingOff), _) => answer.interruption = Some(manner),
                    (Manner::Header(..) | Manner::Forever | Manner::OnlyFor(_), _) => {}
                }
                return other;
            }
        };
        answer.parts.push(part);
        None
    }
}

fn shell(request: &Request, command: &str) -> Part {
    match request.api {
        Api::Anthropic | Api::OpenAi => Part::Call("Bash".into(), json!({"command": command})),
        Api::Responses => codex(request, "exec_command", json!({"cmd": command})),
        Api::Gemini => Part::Call("run_shell_command".into(), json!({"command": command})),
    }
}

fn write(request: &Request, path: &str, text: &str) -> Part {
    if request.api == Api::Responses {
        let mut diff = format!("*** Begin Patch\n*** Add File: {path}\n");
        for line in text.lines() {
            writeln!(diff, "+{line}").ok();
        }
        return codex(request, "apply_patch", (diff + "*** End Patch\n").into());
    }
    let tool = if request.api == Api::Gemini { "write_file" } else { "Write" };
    Part::Call(tool.into(), json!({"file_path": path, "content": text}))
}

/// Codex has its newer models reach every tool through a script.
fn codex(request: &Request, tool: &str, arguments: Value) -> Part {
    if request.offers("exec") {
        Part::Call("exec".into(), format!("text(await tools.{}({arguments}));", tool.replace('.', "__")).into())
    } else {
        Part::Call(tool.into(), arguments)
    }
}
