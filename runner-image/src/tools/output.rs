//! What a tool gives back, and how much of it.

use std::ops::Range;

use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};

const MAX_TEXT_BYTES: usize = 64 << 10;
/// With the note at its end, a page is still not cut.
const PAGE_BYTES: usize = 60_000;
/// Of all the images in one result, in base64.
const MAX_IMAGE_BYTES: usize = 5 << 20;

#[derive(Default)]
pub struct Output {
    pub text: String,
    pub images: Vec<ContentBlock>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl From<CallToolResult> for Output {
    fn from(result: CallToolResult) -> Self {
        let (mut texts, mut images, mut room) = (Vec::new(), Vec::new(), MAX_IMAGE_BYTES);
        for block in result.content {
            match block {
                ContentBlock::Text(block) => texts.push(block.text),
                ContentBlock::Image(ref image) if image.data.len() <= room => {
                    room -= image.data.len();
                    images.push(block);
                }
                ContentBlock::Image(_) => texts.push("[an image is left out for its size]".to_owned()),
                ContentBlock::ResourceLink(link) => texts.push(format!("{}: {}", link.name, link.uri)),
                ContentBlock::Resource(block) => texts.push(match block.resource {
                    ResourceContents::TextResourceContents { uri, text, .. } => format!("{uri}:\n{text}"),
                    _ => "[a resource that is not text is left out]".to_owned(),
                }),
                _ => texts.push("[content that is not text is left out]".to_owned()),
            }
        }
        // A server that gives both is meant to say the same in each.
        if texts.is_empty() {
            texts.extend(result.structured_content.map(|value| value.to_string()));
        }
        Self { text: texts.join("\n"), images }
    }
}

pub fn cut(text: String) -> String {
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    let end = text.floor_char_boundary(MAX_TEXT_BYTES);
    format!("{}\n[{} more bytes are left out]", &text[..end], text.len() - end)
}

/// What fits of `text` from `offset` on, and how to get the rest.
pub fn page(text: &str, offset: usize) -> Result<String, String> {
    let Range { start, end } = part(text, offset)?;
    Ok(match text.len() - end {
        0 => text[start..].to_owned(),
        rest => format!("{}\n[{rest} more bytes; for those, call again with offset {end}]", &text[start..end]),
    })
}

/// Where in `text` that [`page`] is.
pub fn part(text: &str, offset: usize) -> Result<Range<usize>, String> {
    if offset > text.len() {
        return Err(format!("the offset is past the end, which is at {}", text.len()));
    }
    Ok(text.floor_char_boundary(offset)..text.floor_char_boundary(offset + PAGE_BYTES))
}

/// Text in another encoding than UTF-8 passes, and loses only its odd characters.
pub fn is_text(bytes: &[u8]) -> bool {
    !bytes.contains(&0)
}
