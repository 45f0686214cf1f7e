// Pans and zooms a graph.

const MARGIN = 20; // Pixels.
const DRAG_PIXELS = 4;
const LARGEST_SCALE = 2.5;
export const READABLE_SCALE = 0.7;

// The part of the drawing that is in sight: a scale, and the point at the middle of the canvas.
export class View {
  constructor(canvas, layer, width, height) {
    Object.assign(this, { canvas, layer, width, height, x: width / 2, y: height / 2, scale: 1 });
    new ResizeObserver(() => this.show()).observe(canvas);
  }

  get fitting() {
    const { clientWidth, clientHeight } = this.canvas;
    const scale = Math.min(
      1,
      (clientWidth - MARGIN) / this.width,
      (clientHeight - MARGIN) / this.height,
    );
    return scale > 0 ? scale : 1; // A hidden canvas has no size.
  }

  show(x = this.x, y = this.y, scale = this.scale) {
    // The middle stays on the drawing, so it cannot be lost.
    this.x = Math.min(Math.max(x, 0), this.width);
    this.y = Math.min(Math.max(y, 0), this.height);
    this.scale = scale;
    const [left, top] = [
      this.canvas.clientWidth / 2 - this.x * scale,
      this.canvas.clientHeight / 2 - this.y * scale,
    ];
    this.layer.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
    this.canvas.classList.toggle("graph-far", scale < 0.35);
  }

  fit() {
    this.show(this.width / 2, this.height / 2, this.fitting);
  }

  pan(right, down) {
    this.show(this.x + right / this.scale, this.y + down / this.scale);
  }

  // What lies under the pointer stays there.
  zoom(factor, pointer) {
    const box = this.canvas.getBoundingClientRect();
    const [dx, dy] = pointer
      ? [pointer.x - box.x - box.width / 2, pointer.y - box.y - box.height / 2]
      : [0, 0];
    const scale = Math.min(
      Math.max(this.scale * factor, Math.min(this.fitting, 0.3)),
      LARGEST_SCALE,
    );
    const shift = 1 / this.scale - 1 / scale;
    this.show(this.x + dx * shift, this.y + dy * shift, scale);
  }

  // Brings a node to the middle, or as near as leaves no needless empty space.
  reveal(node) {
    const scale = this.scale < READABLE_SCALE ? 1 : this.scale;
    const near = (at, size, pixels) => {
      const half = (pixels / 2 - MARGIN / 2) / scale;
      return size <= 2 * half ? size / 2 : Math.min(Math.max(at, half), size - half);
    };
    const { clientWidth, clientHeight } = this.canvas;
    this.show(
      near(node.x, this.width, clientWidth),
      near(node.y, this.height, clientHeight),
      scale,
    );
  }
}

// Dragging pans, the wheel or two fingers zoom, and a press that did not move is a tap.
export function followPointers(canvas, view, tap) {
  const pointers = new Map();
  let pressed = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    pointers.set(event.pointerId, event);
    pressed = pointers.size === 1 ? { target: event.target, x: event.x, y: event.y } : null;
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (pressed && distance(pressed, event) < DRAG_PIXELS) return;
    pressed = null;
    pointers.set(event.pointerId, event);
    view.pan((before.x - event.x) / pointers.size, (before.y - event.y) / pointers.size);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other && distance(before, other) > 0) {
      view.zoom(distance(event, other) / distance(before, other), {
        x: (event.x + other.x) / 2,
        y: (event.y + other.y) / 2,
      });
    }
  });
  for (const type of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(type, (event) => {
      if (pressed && type === "pointerup") tap(pressed.target);
      pressed = null;
      pointers.delete(event.pointerId);
    });
  }
  const wheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    view.zoom(Math.exp(-pixels / 400), event);
  };
  canvas.addEventListener("wheel", wheel, { passive: false });
}
