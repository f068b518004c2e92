// Requests to the daemon.

/** Moves the key out of the address, so that it is not bookmarked or passed on. Says whether there was one. */
export function takeKey() {
  if (!location.hash.includes("token=")) return false;
  sessionStorage.setItem("key", location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  return true;
}

const failure = (details) => Object.assign(new Error(details.message), details);

function send(method, route, body, onProgress) {
  const key = new URLSearchParams(sessionStorage.getItem("key") ?? "");
  // Unlike fetch, this says how much of a large file has been sent.
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  request.open(method, `/v1/${route}?${new URLSearchParams({ user: key.get("user") ?? "default" })}`);
  request.setRequestHeader("authorization", `Bearer ${encodeURIComponent(key.get("token") ?? "")}`);
  request.setRequestHeader("content-type", "application/json");
  if (onProgress) request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
  return new Promise((resolve, reject) => {
    const offline = { code: "offline", message: "the daemon did not answer" };
    request.onerror = () => reject(failure(offline));
    request.onload = () => (request.status === 200 ? resolve(request.response) : reject(failure(request.response?.error ?? offline)));
    request.send(body);
  });
}

/** Carries out an operation. A failure has the daemon's `code` and `message`. */
export const call = (operation, request = {}, onProgress) => send("POST", operation, JSON.stringify(request), onProgress);

/** A `revision` that differs whenever the memory may have changed, and how far it is in `importing` chats. */
export const changes = () => send("GET", "changes");

/** Gives a `call` whose replies never arrive out of order: one that a later call has overtaken gives that call's. */
export function newestOnly() {
  let newest;
  return async (operation, request) => {
    let mine = (newest = call(operation, request));
    for (;;) {
      await mine.catch(() => {});
      if (mine === newest) return mine;
      mine = newest;
    }
  };
}
