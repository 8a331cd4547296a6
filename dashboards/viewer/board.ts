import * as address from "./address";
import { ask, Failure, type Request } from "./api";
import { Card } from "./card";
import { div, el } from "./dom";
import { layOut, type Place } from "./layout";
import { type Choice, column, type Dashboard, type Frame, type Mark, type Range } from "./model";
import { VariableBar } from "./variables";

/** New sensors and agents appear in the lists after this long. */
const optionsLast = 30_000;

interface Arranged {
  card: Card;
  place: Place;
}

/** One dashboard on the page. */
export class Board {
  readonly element = el("main");
  readonly variables: VariableBar;
  private readonly cards = new Map<string, Card>();
  private readonly headings = new Map<number, HTMLElement>();
  private choices: Choice[] = [];
  private chosen = { asked: "", at: 0 };

  constructor(readonly dashboard: Dashboard) {
    this.variables = new VariableBar(dashboard.templating.list ?? []);
  }

  /** Asks for everything. A panel shows its own failure; one that concerns them all is thrown. */
  async load(range: Range, maxAge: number, cancel: AbortSignal) {
    await this.choose(range, maxAge, cancel);
    const variables = Object.fromEntries(this.choices.map(({ name, chosen }) => [name, chosen.map((option) => option.value)]));
    const request = { ...range, variables, maxAge };
    const arranged = this.arrange();
    const loads = arranged.map(({ card, place }) => this.loadCard(card, place, request, cancel));
    const failure = (await Promise.allSettled([...loads, this.loadMarks(arranged, request, cancel)])).find(
      (outcome) => outcome.status === "rejected",
    );
    if (failure) {
      throw failure.reason;
    }
  }

  fail(failure: Failure) {
    for (const { card } of this.arrange()) {
      card.fail(failure, true);
    }
  }

  dispose() {
    for (const card of this.cards.values()) {
      card.dispose();
    }
  }

  private async choose(range: Range, maxAge: number, cancel: AbortSignal) {
    const variables = Object.fromEntries((this.dashboard.templating.list ?? []).map(({ name }) => [name, address.valuesOf(name)]));
    const asked = JSON.stringify(variables);
    const hasNothing = this.choices.some((choice) => choice.chosen.length === 0);
    if (asked !== this.chosen.asked || hasNothing || performance.now() - this.chosen.at > optionsLast) {
      this.choices = await ask<Choice[]>(`${this.dashboard.uid}/variables`, { ...range, variables, maxAge }, cancel);
      this.chosen = { asked, at: performance.now() };
      this.variables.show(this.choices);
    }
  }

  private arrange(): Arranged[] {
    const places = layOut(this.dashboard.panels, this.choices);
    const gone = new Map(this.cards);
    const arranged = places.flatMap((place, order) => {
      const { panel } = place;
      if (panel.type === "row") {
        const heading = this.headings.get(panel.id) ?? div("heading", el("h2", {}, panel.title));
        this.headings.set(panel.id, heading);
        this.put(heading, place, order);
        return [];
      }
      const key = `${panel.id} ${place.repeated?.value}`;
      const card = this.cards.get(key) ?? new Card(panel);
      this.cards.set(key, card);
      gone.delete(key);
      card.name(this.titleOf(place));
      this.put(card.element, place, order);
      return [{ card, place }];
    });
    for (const [key, card] of gone) {
      card.dispose();
      this.cards.delete(key);
    }
    this.element.style.setProperty("--rows", String(Math.max(...places.map((place) => place.y + place.h))));
    return arranged;
  }

  private put(element: HTMLElement, { x, y, w, h }: Place, order: number) {
    for (const [name, value] of Object.entries({ x: x + 1, y: y + 1, w, h })) {
      element.style.setProperty(`--${name}`, String(value));
    }
    if (this.element.children[order] !== element) {
      this.element.insertBefore(element, this.element.children[order] ?? null);
    }
  }

  private titleOf({ panel, repeated }: Place): string {
    const textOf = (name: string) => (name === panel.repeat ? repeated : this.choices.find((choice) => choice.name === name)?.chosen[0])?.text;
    return panel.title.replace(/\$\{(\w+):text\}/g, (_, name: string) => textOf(name) ?? (name === panel.repeat ? "No sensor matches" : "…"));
  }

  private async loadCard(card: Card, { panel, repeated }: Place, request: Request, cancel: AbortSignal) {
    const variables = { ...request.variables, ...(panel.repeat && repeated && { [panel.repeat]: [repeated.value] }) };
    try {
      card.show(await ask<Frame>(`${this.dashboard.uid}/panels/${panel.id}`, { ...request, variables }, cancel), request);
    } catch (error) {
      if (!(error instanceof Failure) || error.status === 0 || error.status === 401) {
        throw error;
      }
      card.fail(error, false);
    }
  }

  // Without its gaps a plot would mislead, so their failure is that of the whole page.
  private async loadMarks(arranged: Arranged[], request: Request, cancel: AbortSignal) {
    const frames = await ask<Frame[]>(`${this.dashboard.uid}/annotations`, request, cancel);
    const marks = frames.flatMap((frame, index) =>
      (column(frame, "time") ?? []).map(
        (time, row): Mark => ({
          from: Number(time),
          to: Number(column(frame, "timeEnd")?.[row] ?? time),
          text: String(column(frame, "text")?.[row]),
          color: this.dashboard.annotations.list?.[index]?.iconColor ?? "muted",
          concerns: column(frame, "concerns")?.[row]?.toString().split("$"),
        }),
      ),
    );
    for (const { card, place } of arranged) {
      const sensor = place.repeated?.value;
      card.mark(marks.filter(({ concerns }) => sensor === undefined || concerns === undefined || concerns.includes(sensor)));
    }
  }
}
