import { alerts } from "./alerts";
import { benchmark } from "./benchmark";
import { daq } from "./daq";
import { overview } from "./overview";
import { platform } from "./platform";
import { sensors } from "./sensors";

const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** By their paths below generated/. The numbers give the order of the viewer's tabs. */
export const files: Record<string, string> = {
  ...Object.fromEntries(
    [overview, sensors, daq, platform, benchmark]
      .map((builder) => builder.build())
      .map((built, index) => [`dashboards/${index + 1}-${built.title?.toLowerCase()}.json`, json(built)]),
  ),
  "alerts/rules.json": json(alerts),
};
