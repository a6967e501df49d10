//! What the human writes on the dashboard reaches a real agent's model, as the human's own words.

use super::{
    cli::Cli,
    life::Window,
    model::Move,
    scratch::{self, Scratch},
};
use crate::views::browser;

const OWN_WORDS: &str = "the user's own words";

pub fn a_post_and_an_answer_wake(scratch: &Scratch, cli: Cli) {
    let play = |scene| browser::play(scene, &scratch::tools(), |program| scratch.command(program));
    let window = Window::open(scratch, cli);
    window.start("");
    window.become_known();

    play("post");
    let told = window.model.next().expect("Use the green paint").expect(OWN_WORDS);
    told.answer(cli.shell("collab inbox send --to user --title 'How many coats?' --needs-reply"));
    window.model.next().answer(Move::Say("I have asked"));
    window.is("idle");

    play("answer");
    let answered = window.model.next().expect("Two coats, please");
    assert_eq!(answered.count(OWN_WORDS), 2);
    answered.answer(Move::Say("Painting"));
}
