import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Legend,
  LinearScale,
  Tooltip,
} from "chart.js";
import { useEffect, useRef } from "react";
import { Card } from "../components/Card";
import { useScheme } from "../shell/theme";

Chart.register(BarController, BarElement, CategoryScale, LinearScale, Legend, Tooltip);
Chart.defaults.font = { family: "Inter, system-ui, sans-serif", size: 11 };

interface Props {
  title: string;
  labels: string[];
  /** Stacked. A colour is the name of a token, such as `--good`. */
  series: { name: string; colour: string; values: number[] }[];
  format: (value: number) => string;
  fractions?: boolean;
}

/** Bars over time, with the same figures as a table for those who cannot see them. */
export function BarChart(props: Props) {
  const { title, labels, series, format } = props;
  const ref = useRef<HTMLCanvasElement>(null);
  const scheme = useScheme();
  const total = series.flatMap((it) => it.values).reduce((sum, value) => sum + value, 0);

  useEffect(() => {
    const chart = ref.current && new Chart(ref.current, configuration(props, ref.current));
    return () => chart?.destroy();
  }, [props, scheme]);

  return (
    <Card title={title} aside={<span className="muted small">{format(total)} in all</span>}>
      <div className="chart">
        {total > 0 ? <canvas ref={ref} aria-hidden /> : <p className="empty muted">None in this period</p>}
      </div>
      <div className="unseen">
        <table>
          <caption>{title}</caption>
          <tbody>
            {labels.map((label, day) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                <td>{series.map(({ name, values }) => `${name}: ${format(values[day] ?? 0)}`).join(", ")}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function configuration({ labels, series, format, fractions }: Props, canvas: HTMLElement): ChartConfiguration<"bar"> {
  /** A canvas knows nothing of tokens, so the browser is asked what one comes to. */
  function resolve(token: string) {
    canvas.style.color = `var(${token})`;
    return getComputedStyle(canvas).color;
  }
  const color = resolve("--muted");
  const datasets = series.map(({ name, colour, values }) => ({
    label: name,
    data: values,
    backgroundColor: resolve(colour),
    borderRadius: 2,
  }));
  const axis = { stacked: true, border: { display: false } };
  return {
    type: "bar",
    data: { labels, datasets },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: { ...axis, grid: { display: false }, ticks: { color, maxRotation: 0, maxTicksLimit: 7 } },
        y: {
          ...axis,
          grid: { color: resolve("--line") },
          ticks: {
            color,
            maxTicksLimit: 5,
            precision: fractions ? undefined : 0,
            callback: (value) => format(Number(value)),
          },
        },
      },
      plugins: {
        legend: { display: series.length > 1, position: "bottom", labels: { color, boxWidth: 8, boxHeight: 8 } },
        tooltip: { callbacks: { label: ({ dataset, raw }) => `${dataset.label}: ${format(Number(raw))}` } },
      },
    },
  };
}
