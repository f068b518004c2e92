//! Embedders from local folders.

use std::fs;

use nearlore_model::Models;

use crate::name;
use crate::support::reference::{bert_states, cosine};
use crate::support::{refusal, tiny};

const FIRST_TOKEN: &str = r#"{"pooling_mode_cls_token": true, "pooling_mode_mean_tokens": false}"#;

#[test]
fn the_id_follows_the_model_and_not_its_place() {
    let folder = tempfile::tempdir().unwrap();
    let models = Models::new(folder.path().join("models"));
    let [original, copy, other] =
        [("original", 1), ("copy", 1), ("other", 2)].map(|(place, seed)| {
            tiny::embedder(&folder.path().join(place), seed);
            name(&folder.path().join(place)).to_owned()
        });
    let id = |model: &str| models.embedder(model).unwrap().id().to_owned();
    let shipped = folder.path().join("shipped.gguf");
    models.quantize(&original, &shipped).unwrap();

    assert_eq!(id(&original), id(&copy));
    assert_eq!(id(&original), id(name(&shipped)));
    assert_ne!(id(&original), id(&other), "other weights of the same size");
    assert_ne!(id(&original), id(&format!("{original}:q4_0")));
    fs::write(format!("{copy}/sentence_bert_config.json"), r#"{"max_seq_length": 8}"#).unwrap();
    assert_ne!(id(&original), id(&copy), "the same weights, read less far");
    refusal(models.language_model(&original), "\"bert\"");
}

#[test]
fn both_poolings_match_candles_and_others_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (models, source) = (Models::new(folder.path().join("models")), folder.path().join("bert"));
    tiny::embedder(&source, 1);
    let texts = ["", "a b c", "e d unknown c b a a b c d e e d c b a a b c"];
    let states = bert_states(&source, &texts);
    let embed = || models.embedder(name(&source)).map(|embedder| embedder.embed(&texts).unwrap());

    for (vector, states) in embed().unwrap().iter().zip(&states) {
        assert!(cosine(vector, &states.mean(0).unwrap().to_vec1().unwrap()) > 0.999);
    }
    fs::create_dir(source.join("1_Pooling")).unwrap();
    fs::write(source.join("1_Pooling/config.json"), FIRST_TOKEN).unwrap();
    for (vector, states) in embed().unwrap().iter().zip(&states) {
        assert!(cosine(vector, &states.get(0).unwrap().to_vec1().unwrap()) > 0.999);
    }
    fs::write(source.join("1_Pooling/config.json"), FIRST_TOKEN.replace("cls_token", "max_tokens"))
        .unwrap();
    refusal(embed(), "pools by neither");
    fs::write(source.join("model.safetensors"), "cut").unwrap();
    refusal(embed(), "model.safetensors");
}
