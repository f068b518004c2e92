//! Replies that are written side by side, or helped by guesses, are those written token by token.

use std::time::Duration;

use nearlore_model::{Control, Error, Grammar, Interrupt, LanguageModel, Reply, Request, Scope};

use crate::Fixture;
use crate::support::{prompt, refusal};

/// More than the engine takes at once, of every length and kind, and some of them twice.
fn mixed_requests() -> Vec<Request> {
    let request = |n: usize| {
        let text = format!("{} abab {}", n % 17, "so long ".repeat([0, 1, 30, 3][n % 4]));
        let request = Request::new(prompt(["ann", "bob"][n / 30], &text), [12, 0, 30, 1, 7][n % 5]);
        match n % 3 {
            0 => request,
            1 => request.grammar(Grammar::Regex("(ab|[a-c]: forced, )+".into())),
            _ => request.grammar(Grammar::Regex("[ab ]{3,}".into())).stop_at("b "),
        }
    };
    (0..34).chain([33, 33]).map(request).collect()
}

fn without_cache(mut replies: Vec<Reply>) -> Vec<Reply> {
    replies.iter_mut().for_each(|reply| reply.cached_tokens = 0);
    replies
}

fn answer(model: &dyn LanguageModel, requests: &[Request]) -> Vec<Reply> {
    model.generate_batch(requests, &Control::default()).unwrap()
}

#[test]
fn a_reply_is_the_same_to_the_bit_in_any_batch_and_under_any_memory_cap() {
    let (fixture, requests) = (Fixture::llama(), mixed_requests());
    let open = |cap| fixture.models.clone().memory_cap(cap).language_model(fixture.name());
    let model = open(u64::MAX).unwrap();
    let alone = |request: &Request| {
        model.forget(&request.prompt.scope);
        model.generate(request, &Control::default()).unwrap()
    };
    let expected: Vec<Reply> = requests.iter().map(alone).collect();

    let Err(Error::OverMemoryCap { needed, .. }) = open(0) else { panic!("no model is free") };
    // A token takes 1.4 KB here, so the tighter cap holds one long request or a few short ones.
    for (cap, size) in [(u64::MAX, 99), (u64::MAX, 5), (needed + 460 * 1024, 99)] {
        let model = open(cap).unwrap();
        let replies = requests.chunks(size).flat_map(|requests| answer(&*model, requests));
        assert_eq!(without_cache(replies.collect()), expected);
    }
    let tight = open(needed + 140 * 1024).unwrap();
    refusal(tight.generate_batch(&requests, &Control::default()), "memory cap");
    assert_eq!(without_cache(answer(&*tight, &requests[..2])), expected[..2]);
}

#[test]
fn guesses_never_change_a_reply() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    // With two letters, whatever is written has come before, so most passes carry guesses.
    for text in ["abbabaaabb", "aaaaaaaa", "babababa", "bbbbaaaa"] {
        let write = |start: &str, count| {
            let request = Request::new(prompt("ann", text).answer_start(start), count);
            answer(&*model, &[request.grammar(Grammar::Regex("[cd]{40}".into()))]).remove(0)
        };
        let mut expected = (String::new(), Vec::new());
        for at in 0..20 {
            let step = write(&format!("cdccddd{}", expected.0), 1);
            expected.0 += &step.text;
            expected.1.push((at, step.confidence[0].1));
        }
        // The second time, the first reply is there to copy.
        for _ in 0..2 {
            let reply = write("cdccddd", 20);
            assert_eq!((reply.text, reply.confidence), expected);
        }
    }
}

#[test]
fn a_batch_reads_a_shared_start_once_and_only_within_a_scope() {
    let fixture = Fixture::llama();
    let model = fixture.models.language_model(fixture.name()).unwrap();
    let start = "the instructions that every request has. ".repeat(6);
    let requests = [("ann", 1), ("ann", 2), ("ann", 3), ("bob", 1), ("bob", 2)]
        .map(|(user, end)| Request::new(prompt(user, &format!("{start}{end}")), 5));
    let shared = || {
        Vec::from_iter(answer(&*model, &requests).iter().map(|it| it.cached_tokens > start.len()))
    };
    assert_eq!(shared(), [false, true, true, false, true]);
    model.forget(&Scope::new("bob"));
    assert_eq!(shared(), [true, true, true, false, true]);
}

#[test]
fn a_batch_that_is_stopped_or_refused_leaves_the_next_one_right() {
    let (fixture, requests) = (Fixture::llama(), mixed_requests());
    let open = || fixture.models.language_model(fixture.name()).unwrap();
    let (expected, model) = (without_cache(answer(&*open(), &requests)), open());
    assert_eq!(answer(&*model, &[]), []);

    let interrupt = Interrupt::default();
    interrupt.raise();
    let stopped = Control::default().interrupted_by(interrupt);
    assert!(matches!(model.generate_batch(&requests, &stopped), Err(Error::Interrupted)));
    let mut malformed = requests.clone();
    malformed[20].grammar = Some(Grammar::Regex("(".into()));
    refusal(model.generate_batch(&malformed, &Control::default()), "malformed");

    // Each try is cut off further in, until one has the time to finish.
    let within =
        |doublings: u32| Control::default().within(Duration::from_micros(100_u64 << doublings));
    let replies = (0..30).find_map(|n| match model.generate_batch(&requests, &within(n)) {
        Err(Error::OutOfTime) => None,
        result => Some(result.unwrap()),
    });
    assert_eq!(without_cache(replies.unwrap()), expected);
}
