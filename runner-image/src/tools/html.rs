//! The words of an HTML page, so that a quotation does not depend on its markup.

use html5gum::{DefaultEmitter, HtmlString, Token, Tokenizer};
use url::Url;

const MAX_LINKS: usize = 200;
/// The tokenizer hands over the content of these as one raw string, which a browser does not show.
const UNSEEN: [&str; 5] = ["iframe", "noembed", "noscript", "script", "style"];
/// Any other tag ends a line.
const INLINE: [&str; 26] = [
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd", "mark", "q",
    "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "wbr",
];

/// A line for each block, and then the links, which would otherwise break up the sentences that they are in.
pub fn text(html: &str, base: &Url) -> String {
    let mut emitter = DefaultEmitter::<()>::new_with_span();
    emitter.naively_switch_states(true);
    let (mut text, mut links, mut is_unseen) = (String::new(), Vec::new(), false);
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                is_unseen = is_among(&tag.name, &UNSEEN);
                text += gap(&tag.name);
                let href = tag.attributes.get(b"href".as_slice()).filter(|_| tag.name == b"a");
                let link = href.and_then(|href| link(base, &href.value));
                if let Some(link) = link.filter(|link| links.len() < MAX_LINKS && !links.contains(link)) {
                    links.push(link);
                }
            }
            Token::EndTag(tag) => {
                is_unseen = false;
                text += gap(&tag.name);
            }
            Token::String(words) if !is_unseen => text += &String::from_utf8_lossy(&words.value).replace('\n', " "),
            _ => {}
        }
    }
    let heading = (!links.is_empty()).then(|| "\nLinks:".to_owned());
    let blocks = text.lines().map(single_spaced).filter(|line| !line.is_empty());
    blocks.chain(heading).chain(links).collect::<Vec<_>>().join("\n")
}

pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn gap(tag: &HtmlString) -> &'static str {
    if is_among(tag, &INLINE) {
        ""
    } else if is_among(tag, &["td", "th"]) {
        " "
    } else {
        "\n"
    }
}

fn is_among(tag: &HtmlString, names: &[&str]) -> bool {
    names.iter().any(|name| *tag == name.as_bytes())
}

/// Only one that leads to another page which can be fetched.
fn link(base: &Url, href: &HtmlString) -> Option<String> {
    let mut url = base.join(str::from_utf8(href).ok()?).ok()?;
    url.set_fragment(None);
    (matches!(url.scheme(), "http" | "https") && url != *base).then(|| url.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_words_that_a_reader_sees() {
        let base = Url::parse("https://example.com/docs/page").unwrap();
        for (html, expected) in [
            ("<h1>Title</h1><p>One\n  <em>sen</em>tence&nbsp;&amp; more&#8217;", "Title\nOne sentence & more’"),
            ("<script>if (a<b) say('<p>no</p>')</script><style>p{}</style><!-- no -->yes", "yes"),
            ("<table><tr><th>a<th>b<tr><td>1</td><td>2</td></table>", "a b\n1 2"),
            ("a < b <unclosed", "a < b"),
            (
                "<a href=next#a>On</a> <a href=next>on</a> <a href=#top>up</a> <a href=mailto:a@example.com>mail</a>",
                "On on up mail\n\nLinks:\nhttps://example.com/docs/next",
            ),
        ] {
            assert_eq!(text(html, &base), expected);
        }
        assert_eq!(text(&("<div>".repeat(100_000) + "deep"), &base), "deep");
    }
}
