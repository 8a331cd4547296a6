import * as address from "./address";
import { div, dropdown, el, span } from "./dom";
import type { Choice, Option, Variable } from "./model";

interface Control {
  element: HTMLElement;
  show(choice: Choice): void;
}

const choose = (variable: Variable, values: string[]) => address.set({ [`var-${variable.name}`]: values });

function textBox(variable: Variable): Control {
  const input = el("input", { type: "search", name: variable.name, ariaLabel: variable.label, spellcheck: false, autocomplete: "off" });
  let applied = "";
  input.onchange = () => choose(variable, input.value === "" ? [] : [input.value]);
  input.oninput = () => input.value === "" && choose(variable, []);
  return {
    element: input,
    show({ chosen }) {
      // A refresh must not undo what is being typed.
      if (applied !== chosen[0]?.value) {
        input.value = applied = chosen[0]?.value ?? "";
      }
    },
  };
}

function oneOf(variable: Variable): Control {
  const select = el("select", { ariaLabel: variable.label, onchange: () => choose(variable, [select.value]) });
  let shown = "";
  return {
    element: select,
    show(choice) {
      if (shown !== JSON.stringify(choice)) {
        shown = JSON.stringify(choice);
        select.replaceChildren(
          ...choice.options.map(({ value, text }) => el("option", { value, selected: value === choice.chosen[0]?.value }, text)),
        );
        select.disabled = choice.options.length === 0;
      }
    },
  };
}

function someOf(variable: Variable): Control {
  let current: Choice = { name: variable.name, options: [], chosen: [], isAll: true };
  const { button, element } = dropdown(variable.label, () => {
    const picked = new Set(current.isAll ? [] : current.chosen.map((option) => option.value));
    const offered = [...(current.isAll ? [] : current.chosen), ...current.options.filter((option) => !picked.has(option.value))];
    const all = el("input", { type: "checkbox", checked: current.isAll });
    const boxes = offered.map((option) => el("input", { type: "checkbox", checked: picked.has(option.value), value: option.value }));
    const list = div("options", el("label", {}, all, "All"), ...offered.map((option: Option, at) => el("label", {}, boxes[at], option.text)));
    list.onchange = ({ target }) => {
      const box = target as HTMLInputElement;
      if (box === all) {
        picked.clear();
      } else if (!picked.delete(box.value)) {
        picked.add(box.value);
      }
      all.checked = picked.size === 0;
      for (const other of boxes) {
        other.checked = picked.has(other.value);
      }
      choose(variable, [...picked]);
    };
    return div("", list, variable.description && div("footnote", variable.description));
  });
  return {
    element,
    show(choice) {
      current = choice;
      const [first, ...more] = choice.chosen;
      button.textContent = !first ? "None" : choice.isAll ? "All" : first.text + (more.length > 0 ? ` and ${more.length} more` : "");
    },
  };
}

export class VariableBar {
  readonly element = div("variables");
  private readonly controls = new Map<string, Control>();

  constructor(variables: Variable[]) {
    for (const variable of variables.filter((one) => !one.hide)) {
      const control = (variable.type === "textbox" ? textBox : variable.multi ? someOf : oneOf)(variable);
      this.controls.set(variable.name, control);
      this.element.append(el("div", { className: "variable", title: variable.description ?? "" }, span("label", variable.label), control.element));
    }
  }

  show(choices: Choice[]) {
    for (const choice of choices) {
      this.controls.get(choice.name)?.show(choice);
    }
  }
}
