import { useReactFlow } from "@xyflow/react";
import { useEffect, useEffectEvent, useRef } from "react";
import { BOX } from "./layout";

/** Below this, names cannot be read, so a large graph is shown in part. */
const READABLE_ZOOM = 0.7;
const MARGIN = 24;

interface Props {
  /** The size of the drawing. */
  width: number;
  height: number;
  /** The box to keep in view. */
  target?: string;
}

/** Put inside a `Canvas`, it frames the drawing when its size or the canvas's changes, and follows the target and the focus. */
export function Camera({ width, height, target = "" }: Props) {
  const flow = useReactFlow();
  const anchor = useRef<HTMLDivElement>(null);
  const frame = () => anchor.current?.closest<HTMLElement>(".react-flow");

  function look(id: string, zoom: number) {
    const { clientWidth = 0, clientHeight = 0 } = frame() ?? {};
    const { x, y } = flow.getNode(id)?.position ?? { x: width / 2, y: 0 };
    void flow.setViewport({
      zoom,
      x: offset(clientWidth, width * zoom, (x + BOX.width / 2) * zoom),
      y: offset(clientHeight, height * zoom, y * zoom),
    });
  }

  const fit = useEffectEvent(() => {
    const { clientWidth = 0, clientHeight = 0 } = frame() ?? {};
    const whole = Math.min(1, (clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
    look(target, Math.max(READABLE_ZOOM, whole));
  });

  const reveal = useEffectEvent((id: string) => {
    const position = flow.getNode(id)?.position;
    const { clientWidth = 0, clientHeight = 0 } = frame() ?? {};
    const { x, y, zoom } = flow.getViewport();
    const within = (at: number, room: number) => at >= 0 && at <= room - 2 * MARGIN;
    if (position && !(within(x + position.x * zoom, clientWidth) && within(y + position.y * zoom, clientHeight)))
      look(id, zoom);
  });

  useEffect(() => {
    const canvas = frame();
    if (!canvas) return;
    const observer = new ResizeObserver(() => fit());
    const onFocus = ({ target: focused }: FocusEvent) => {
      if (focused instanceof Element && focused.matches(":focus-visible"))
        reveal(focused.closest("[data-id]")?.getAttribute("data-id") ?? "");
    };
    observer.observe(canvas);
    canvas.addEventListener("focusin", onFocus);
    return () => {
      observer.disconnect();
      canvas.removeEventListener("focusin", onFocus);
    };
  }, [width, height]);

  useEffect(() => {
    // The canvas learns of new boxes only after this render.
    const pending = requestAnimationFrame(() => reveal(target));
    return () => cancelAnimationFrame(pending);
  }, [target]);

  return <div ref={anchor} hidden />;
}

/** Along one axis: centres a drawing that fits, and otherwise `point`, as far as that leaves no room empty. */
function offset(room: number, size: number, point: number): number {
  if (size <= room - MARGIN) return (room - size) / 2;
  return Math.min(MARGIN, Math.max(room - size - MARGIN, room / 2 - point));
}
