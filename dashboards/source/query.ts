// A panel's query has two forms. Grafana runs its SQL. The built-in viewer puts its question to the query engine, in
// server/EnginePanels.cs, and runs the SQL only if there is no question. SameFramesTests holds that both give the same.

/**
 * Text with tags in braces: "{host} queue {queue}". {title} is what the metric is called.
 * Signs before a tag's name are left out with it if it is empty: "{interface}{ #instance}".
 */
export type Label = string;

/** Some sensors that are named metric{tag=value,...}. */
export interface Series {
  /** The names before the braces, each with its title. */
  metrics: Record<string, string>;
  /** Sensors with the same label are combined. The default is the title. */
  label?: Label;
  /** Only the sensors for which this label is chosen in that variable. */
  among?: { variable: string; label: Label };
}

export interface Question {
  kind: string;
  series?: Series;
  /** The factors, thresholds and most rows that the SQL was made with. */
  figures?: Record<string, number>;
  /** The legend of counts of which none grew. */
  idle?: string;
}

export type Query = string | { sql: string; question: Question };

export const asking = (question: Question, sql: string): Query => ({ sql, question });

export const sqlOf = (query: Query) => (typeof query === "string" ? query : query.sql);

export const questionOf = (query: Query) => (typeof query === "string" ? undefined : query.question);
