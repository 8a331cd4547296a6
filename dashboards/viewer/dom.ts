type Child = Node | string | false | undefined;

/** Children that are strings stay text: nothing in the viewer is ever parsed as HTML. */
export function el<K extends keyof HTMLElementTagNameMap>(tag: K, properties: Partial<HTMLElementTagNameMap[K]> = {}, ...children: Child[]) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export const div = (className: string, ...children: Child[]) => el("div", { className }, ...children);
export const span = (className: string, ...children: Child[]) => el("span", { className }, ...children);

const icons = {
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  wider: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M8 11h6M16 16l5 5",
  refresh: "M20 12a8 8 0 1 1-2.5-5.8M20 3v5h-5",
  link: "M10 14a4 4 0 0 0 6 0l3-3a4 4 0 0 0-6-6l-1 1M14 10a4 4 0 0 0-6 0l-3 3a4 4 0 0 0 6 6l1-1",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4a8.5 8.5 0 1 0 10.5 10.5",
  wall: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
};

export function iconButton(icon: keyof typeof icons, label: string, onclick: (() => void) | null = null): HTMLButtonElement {
  const namespace = "http://www.w3.org/2000/svg";
  const picture = document.createElementNS(namespace, "svg");
  picture.setAttribute("viewBox", "0 0 24 24");
  picture.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", icons[icon]);
  return el("button", { className: "icon", type: "button", title: label, ariaLabel: label, onclick }, picture);
}

/** A button with a sheet below it, which a click elsewhere or Escape closes. */
export function dropdown(label: string, fill: (close: () => void) => Node, icon?: keyof typeof icons) {
  const button = icon ? iconButton(icon, label) : el("button", { className: "select", type: "button", ariaLabel: label });
  const sheet = el("div", { className: "sheet", popover: "auto" });
  button.popoverTargetElement = sheet;
  sheet.addEventListener("beforetoggle", (event) => {
    if (event.newState !== "open") {
      return;
    }
    const { left, right, bottom } = button.getBoundingClientRect();
    const side = left < innerWidth / 2 ? `auto auto ${left}px` : `${document.documentElement.clientWidth - right}px auto auto`;
    sheet.style.inset = `${bottom + 4}px ${side}`;
    sheet.replaceChildren(fill(() => sheet.hidePopover()));
  });
  return { button, element: span("dropdown", button, sheet) };
}

export const rem = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
