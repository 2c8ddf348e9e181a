// Panning and zooming one SVG inside a canvas, by pointer, wheel and keys.

const [MIN_SCALE, LEGIBLE_SCALE, NATURAL_SCALE, MAX_SCALE] = [0.02, 0.85, 1, 3];
const ZOOM_STEP = 1.25;
const KEY_STEP = 60;
const DRAG_THRESHOLD = 4;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const middle = (rect) => ({ x: rect.x + rect.width / 2, y: rect.y + rect.height / 2 });

export class Viewport {
  #canvas;
  #onSteer;
  #svg = null;
  #x = 0;
  #y = 0;
  #scale = 1;
  #pointers = new Map();

  /** `onSteer` hears of every move that the person makes. */
  constructor(canvas, onSteer) {
    this.#canvas = canvas;
    this.#onSteer = onSteer;
    canvas.addEventListener("keydown", (event) => this.#key(event));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => event.button || this.#pointers.set(event.pointerId, event));
    canvas.addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      canvas.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
  }

  show(svg) {
    this.#svg = svg;
    this.#canvas.replaceChildren(svg);
    this.shift(0, 0);
  }

  shift(x, y) {
    this.#x += x;
    this.#y += y;
    if (this.#svg) this.#svg.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  zoomIn = () => this.#zoom(ZOOM_STEP);
  zoomOut = () => this.#zoom(1 / ZOOM_STEP);

  fit = () => {
    this.#onSteer();
    if (this.#svg) this.centre(this.#svg, MIN_SCALE);
  };

  /** Put an element as near the middle as the diagram's edges allow, showing as much as stays legible. */
  centre(element, leastScale = LEGIBLE_SCALE) {
    const view = this.#canvas.getBoundingClientRect();
    const fitting = Math.min(view.width / this.#svg.width.baseVal.value, view.height / this.#svg.height.baseVal.value);
    this.#scale = clamp(fitting, leastScale, NATURAL_SCALE);
    this.shift(0, 0);
    const [whole, target] = [this.#svg.getBoundingClientRect(), middle(element.getBoundingClientRect())];
    const offset = (axis, side) => {
      const slack = view[side] - whole[side];
      const wanted = view[side] / 2 - (target[axis] - whole[axis]);
      return (slack > 0 ? slack / 2 : clamp(wanted, slack, 0)) - (whole[axis] - view[axis]);
    };
    this.shift(offset("x", "width"), offset("y", "height"));
  }

  /** Bring an element to the middle if it is out of sight. */
  reveal(element) {
    const [view, rect] = [this.#canvas, element].map((each) => each.getBoundingClientRect());
    const inside = rect.x >= view.x && rect.y >= view.y && rect.right <= view.right && rect.bottom <= view.bottom;
    if (!inside) this.#pan(middle(view).x - middle(rect).x, middle(view).y - middle(rect).y);
  }

  #pan(x, y) {
    this.#onSteer();
    this.shift(x, y);
  }

  #zoom(factor, around = middle(this.#canvas.getBoundingClientRect())) {
    const view = this.#canvas.getBoundingClientRect();
    const scale = clamp(this.#scale * factor, MIN_SCALE, MAX_SCALE);
    const shrinkage = 1 - scale / this.#scale;
    this.#scale = scale;
    this.#pan((around.x - view.x - this.#x) * shrinkage, (around.y - view.y - this.#y) * shrinkage);
  }

  #key(event) {
    const action = {
      ArrowLeft: () => this.#pan(KEY_STEP, 0),
      ArrowRight: () => this.#pan(-KEY_STEP, 0),
      ArrowUp: () => this.#pan(0, KEY_STEP),
      ArrowDown: () => this.#pan(0, -KEY_STEP),
      "+": this.zoomIn,
      "=": this.zoomIn,
      "-": this.zoomOut,
      0: this.fit,
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a trackpad arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) this.#zoom(Math.exp(clamp(-event.deltaY / 100, -0.25, 0.25)), event);
    else this.#pan(-event.deltaX, -event.deltaY);
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    const distance = (from, to) => Math.hypot(to.x - from.x, to.y - from.y);
    if (!this.#canvas.hasPointerCapture(event.pointerId) && distance(last, event) < DRAG_THRESHOLD) return;
    // Captured only now, since the click then goes to the canvas and not to the state under the pointer.
    this.#canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((each) => each !== event);
    if (other) this.#zoom(distance(other, event) / (distance(other, last) || 1), other);
    else this.#pan(event.x - last.x, event.y - last.y);
  }
}
