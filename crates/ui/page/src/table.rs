//! Lets the reader sort and filter a long table.

use maud::{Markup, PreEscaped, html};

/// A table of at most this many rows is taken in at a glance.
const MOST_IN_SHORT_TABLE: usize = 10;

/// Goes right behind the element that holds a table, whose first row has the headings and is followed by `rows`
/// others. The script makes the controls, so a browser that runs none shows no dead ones.
pub fn sorting_and_filtering(rows: usize) -> Markup {
    html! {
        @if rows > MOST_IN_SHORT_TABLE {
            script { (PreEscaped(include_str!("table.js"))) }
            style { (PreEscaped(include_str!("table.css"))) }
        }
    }
}
