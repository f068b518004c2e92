//! The files of the inspector page, which holds no data until it is given a token.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal)*) => {
        [$((concat!("/", $name), include_str!(concat!("../../inspector/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = &files!(
    "index.html" "icon.svg" "base.css" "screens.css"
    "main.js" "daemon.js" "dom.js" "words.js" "actions.js" "dialog.js" "status.js"
    "entry.js" "erasure.js" "timeline.js" "about.js" "beliefs.js" "belief.js"
    "suggestions.js" "suggestion.js" "filters.js" "hidden.js"
    "import.js" "import-file.js" "import-report.js" "sharing.js"
);

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    FILES.iter().fold(Router::new(), |router, &(path, text)| {
        let (path, kind) = match path.rsplit('.').next() {
            Some("html") => ("/", "text/html; charset=utf-8"),
            Some("css") => (path, "text/css; charset=utf-8"),
            Some("js") => (path, "text/javascript; charset=utf-8"),
            _ => (path, "image/svg+xml"),
        };
        router.route(path, get(move || async move { ([(header::CONTENT_TYPE, kind)], text) }))
    })
}
