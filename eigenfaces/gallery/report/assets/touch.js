// Sliders that a scrolling finger leaves alone.

// How far a finger travels, in pixels, before its direction counts.
const TOUCH_SLOP = 8;

/**
 * A browser moves a slider as soon as a finger lands on it, before it knows that a scroll follows.
 * So each move is held back until the finger goes sideways, or lifts as a tap.
 */
function guardAgainstScrolling(slider) {
  let touch = null;

  function releaseHeldValue() {
    touch.intent = "slide";
    if (touch.heldValue === undefined) return;
    slider.value = touch.heldValue;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }

  const listeners = {
    pointerdown({ pointerType, clientX, clientY }) {
      touch = pointerType === "mouse" ? null : { x: clientX, y: clientY, firstValue: slider.value, intent: "unknown" };
    },
    input(event) {
      if (!touch || touch.intent === "slide") return;
      event.stopImmediatePropagation();
      touch.heldValue = slider.value;
      slider.value = touch.firstValue;
    },
    pointermove({ clientX, clientY }) {
      if (touch?.intent !== "unknown") return;
      const [across, down] = [Math.abs(clientX - touch.x), Math.abs(clientY - touch.y)];
      if (Math.hypot(across, down) < TOUCH_SLOP) return;
      if (across > down) releaseHeldValue();
      else touch.intent = "scroll";
    },
    pointerup() {
      if (touch?.intent === "unknown") releaseHeldValue();
      touch = null;
    },
    // The browser has taken the finger for a scroll. Its touches still reach the slider.
    pointercancel() {
      if (touch?.intent === "unknown") touch.intent = "scroll";
    },
    touchend: () => (touch = null),
    touchcancel: () => (touch = null),
    keydown: () => (touch = null),
  };
  for (const [type, listener] of Object.entries(listeners)) {
    slider.addEventListener(type, listener, { capture: true, passive: true });
  }
}
