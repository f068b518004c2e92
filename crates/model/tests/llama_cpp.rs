//! Against llama.cpp's real programs, which `.ci/install-llama-server` finds or installs:
//! `cargo test --workspace --test llama_cpp -- --ignored`.

mod support;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use nearlore_model::{
    Control, Endpoint, Grammar, LanguageModel, Models, Prompt, Request, Scope, conformance,
};
use support::reference::cosine;
use support::{prompt, real_models, refusal, server, tiny};

/// The path of `llama-server`, installed if need be.
fn llama_server() -> PathBuf {
    let installer = concat!(env!("CARGO_MANIFEST_DIR"), "/../../.ci/install-llama-server");
    static INSTALLED: std::sync::OnceLock<PathBuf> = std::sync::OnceLock::new();
    let install = || {
        let output = Command::new(installer).output().expect("the installer runs");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    };
    INSTALLED.get_or_init(install).clone()
}

/// A running server, stopped when dropped.
struct Server {
    process: Child,
    endpoint: Endpoint,
}

impl Server {
    fn start(file: &Path, options: &[&str]) -> Self {
        let url = server::closed_port();
        let process = Command::new(llama_server())
            .args(["--host", "127.0.0.1", "--port", url.rsplit(':').next().unwrap()])
            .args(["--threads", "1", "--ctx-size", "2048", "--parallel", "1", "--model"])
            .arg(file)
            .args(options)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let endpoint = Endpoint::local(&format!("{url}/v1"), "smollm2").unwrap();
        let mut server = Self { process: process.expect("llama-server starts"), endpoint };
        for _ in 0..1200 {
            if server.endpoint.score(&prompt("", "ready?"), &[], &Control::default()).is_ok() {
                return server;
            }
            assert_eq!(server.process.try_wait().unwrap(), None, "llama-server has quit");
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("llama-server never became ready");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// Agreement here covers the file, the tokenizer, the chat template and the forward pass.
fn assert_engine_agrees(file: &Path, server: &Endpoint) {
    let engine = real_models().language_model(file.to_str().unwrap()).unwrap();
    let prompt = Prompt::new(Scope::new("ann")).user("Name a film from 1979 that's set in space.");
    let texts = ["Alien (1979) is set on a ship.", "I don't   know;\n\tcafé, 科幻 12345"];
    let [ours, theirs] =
        [&*engine, server].map(|model| model.score(&prompt, &texts, &Control::default()).unwrap());
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(ours.tokens, theirs.tokens);
        assert!(
            (ours.log_probability / theirs.log_probability - 1.0).abs() < 0.03,
            "{ours:?} and {theirs:?}"
        );
    }
    let request = Request::new(support::prompt("ann", "What is the capital of France?"), 7);
    let [ours, theirs] =
        [&*engine, server].map(|model| model.generate(&request, &Control::default()).unwrap());
    assert_eq!(ours.text, theirs.text);
}

#[test]
#[ignore = "needs llama.cpp's programs; run `cargo test --test llama_cpp -- --ignored`"]
fn the_endpoint_conforms_and_the_engine_agrees_with_it() {
    let file = real_models().pull(Models::SMALL_LANGUAGE_MODEL).unwrap();
    let server = Server::start(&file, &[]);
    conformance::check(&server.endpoint);
    assert_engine_agrees(&file, &server.endpoint);
}

/// ChatML as Qwen3 has it: the answer begins inside `<think>`, unless the request turns that off.
const THINKING_TEMPLATE: &str = "\
    {% for message in messages %}<|im_start|>{{ message.role }}\n\
    {% if message.reasoning_content %}<think>\n{{ message.reasoning_content }}\n</think>\n\n{% endif %}\
    {{ message.content }}<|im_end|>{{ '\\n' }}{% endfor %}\
    {% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\
    {% if enable_thinking is defined and not enable_thinking %}{{ '\\n</think>\\n\\n' }}{% endif %}\
    {% endif %}";

#[test]
#[ignore = "needs llama.cpp's programs; run `cargo test --test llama_cpp -- --ignored`"]
fn a_model_that_thinks_by_default_answers_within_a_few_tokens() {
    let file = real_models().pull(Models::SMALL_LANGUAGE_MODEL).unwrap();
    let server = Server::start(&file, &["--jinja", "--chat-template", THINKING_TEMPLATE]);
    let request = Request::new(prompt("ann", "What is the capital of France?"), 8)
        .grammar(Grammar::Regex("Paris|Lima".into()));
    assert_eq!(server.endpoint.generate(&request, &Control::default()).unwrap().text, "Paris");
}

#[test]
#[ignore = "needs llama.cpp's programs; run `cargo test --test llama_cpp -- --ignored`"]
fn a_k_quant_file_written_by_llama_cpp_runs() {
    let folder = tempfile::tempdir().unwrap();
    let original = real_models().pull(Models::SMALL_LANGUAGE_MODEL).unwrap();
    let file = requantized(&original, "Q4_K_M", folder.path());
    assert_engine_agrees(&file, &Server::start(&file, &[]).endpoint);
}

/// A copy of a model that llama.cpp has converted to `format`.
fn requantized(file: &Path, format: &str, folder: &Path) -> PathBuf {
    let copy = folder.join(format!("{format}.gguf"));
    let output = Command::new(llama_server().with_file_name("llama-quantize"))
        .arg("--allow-requantize")
        .args([file, &copy])
        .args([format, "1"])
        .output()
        .expect("llama-quantize is beside llama-server");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    copy
}

#[test]
#[ignore = "needs llama.cpp's programs; run `cargo test --test llama_cpp -- --ignored`"]
fn the_formats_that_people_download_mean_what_llama_cpp_means_by_them() {
    let folder = tempfile::tempdir().unwrap();
    tiny::language_model(folder.path(), "llama", tiny::CHATML);
    let models = Models::new(folder.path().join("models")).threads(1);
    let original = models.pull(folder.path().to_str().unwrap()).unwrap();
    let logits = |file: &Path| {
        let mut probe = models.probe(file.to_str().unwrap())?;
        probe
            .read(&Vec::from_iter(0..60))
            .and_then(|()| probe.read(&[7]))
            .and_then(|()| probe.logits())
    };
    for format in ["IQ4_XS", "IQ4_NL", "Q3_K_M", "Q4_K_M", "Q5_K_M", "Q6_K", "Q5_0", "Q5_1", "BF16"]
    {
        let file = requantized(&original, format, folder.path());
        let likeness = cosine(
            &logits(&file).unwrap(),
            &logits(&requantized(&file, "F32", folder.path())).unwrap(),
        );
        assert!(likeness > 0.999, "{format}: {likeness}");
    }
    refusal(logits(&requantized(&original, "TQ2_0", folder.path())), "stored as ternary weights");
}
