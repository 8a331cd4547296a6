import { ask, Failure, forgetToken, keepToken } from "./api";
import { div, el } from "./dom";

/** Takes the page, and returns when the store has accepted a token. */
export function signIn(): Promise<void> {
  forgetToken();
  const secret = el("input", { type: "password", required: true, autocomplete: "current-password" });
  const lasting = el("input", { type: "checkbox" });
  const problem = el("div", { className: "problem", role: "alert" });
  const form = el(
    "form",
    { className: "sign-in" },
    div("brand", el("img", { src: "/viewer/icon.svg", alt: "" }), "SciTS"),
    el("label", {}, "Read token", secret),
    el("label", { className: "check" }, lasting, "Stay signed in on this screen"),
    problem,
    el("button", { className: "primary" }, "Sign in"),
    div("footnote", "It is in the file that 'tokens.read_file' names, or in SCITS_READ_TOKEN where the store runs."),
  );
  document.body.replaceChildren(form);
  secret.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      const typed = secret.value.trim();
      try {
        if (!/^[!-~]+$/.test(typed)) {
          throw new Failure(401, "", "");
        }
        keepToken(typed, lasting.checked);
        await ask("dashboards");
        resolve();
      } catch (error) {
        forgetToken();
        problem.textContent = error instanceof Failure && error.status !== 401 ? error.message : "That is not this store's read token.";
      }
    };
  });
}
