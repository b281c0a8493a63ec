//! The tutorial's code runs, and the page shows just that code.

#[allow(dead_code, reason = "its test calls all but `main`")]
#[path = "../examples/11_two_devices.rs"]
mod program;

#[test]
fn the_page_has_the_whole_program() {
    let (_, code) = (include_str!("../examples/11_two_devices.rs").split_once("\n\n")).unwrap();
    let page = include_str!("../../docs/tutorial.md");
    assert!(page.contains(&format!("```rust\n{code}```")));
}
