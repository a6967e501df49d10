//! Markdown as HTML that can do nothing: no raw HTML, no images, and links only to the web.

use pulldown_cmark::{
    Alignment, CodeBlockKind, Event, LinkType, Options, Parser, Tag, TagEnd, html,
};

use crate::format::text::printable;

fn is_web_address(address: &str) -> bool {
    let scheme = address.split_once("://").map_or("", |(scheme, _)| scheme);
    scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http")
}

pub(super) fn render(text: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH;
    // For each link or image that is open, whether it became a link.
    let mut open = Vec::new();
    let events = Parser::new_ext(text, options).filter_map(|event| {
        Some(match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                Event::Text(printable(&text).into_owned().into())
            }
            Event::Code(text) => Event::Code(printable(&text).into_owned().into()),
            Event::SoftBreak => Event::HardBreak,
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(_)) => {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
            }
            Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
            // Alignment is written as a style, which the page's policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                let linked = is_web_address(&dest_url) && !open.contains(&true);
                open.push(linked);
                let title = dest_url.clone();
                let id = "".into();
                let link = Tag::Link { link_type: LinkType::Inline, dest_url, title, id };
                linked.then_some(Event::Start(link))?
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                open.pop()?.then_some(Event::End(TagEnd::Link))?
            }
            other => other,
        })
    });
    let mut page = String::new();
    html::push_html(&mut page, events);
    page
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn markup_stays_text() {
        assert_eq!(render("a <b onclick=x>"), "<p>a &lt;b onclick=x&gt;</p>\n");
        assert_eq!(
            render("<script>x</script>"),
            "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>\n"
        );
        assert_eq!(render("```\" onload=\"x\ny\n```"), "<pre><code>y\n</code></pre>\n");
        assert_eq!(render("&#x202e;"), "<p>\u{fffd}</p>\n");
    }

    #[test]
    fn only_web_links_are_links() {
        for target in
            ["javascript:x", "JaVa&#115;cript://%0ax", "data:text/html,x", "//host/x", "api/act"]
        {
            assert_eq!(render(&format!("[a]({target}) ![b]({target})")), "<p>a b</p>\n");
        }
        let link = "<p><a href=\"https://a.test/\" title=\"https://a.test/\">x</a></p>\n";
        for text in
            ["[x](https://a.test/)", "![x](https://a.test/)", "[![x](http://b)](https://a.test/)"]
        {
            assert_eq!(render(text), link);
        }
    }
}
