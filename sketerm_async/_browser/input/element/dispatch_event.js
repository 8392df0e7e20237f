// Sends an element an event of the class that the browser uses for that type.
(el, type, init) => {
  const classes = [
    [/^(click|dblclick|auxclick|contextmenu|mouse(down|up|move|over|out|enter|leave))$/, "MouseEvent"],
    [/^(pointer|(got|lost)pointercapture$)/, "PointerEvent"],
    [/^key(down|up|press)$/, "KeyboardEvent"],
    [/^touch(start|move|end|cancel)$/, "TouchEvent"],
    [/^(focus(in|out)?|blur)$/, "FocusEvent"],
    [/^(drag(start|end|over|enter|leave)?|drop)$/, "DragEvent"],
    [/^wheel$/, "WheelEvent"],
    [/^(beforeinput|input)$/, "InputEvent"],
    [/^(copy|cut|paste)$/, "ClipboardEvent"],
    [/^deviceorientation(absolute)?$/, "DeviceOrientationEvent"],
    [/^devicemotion$/, "DeviceMotionEvent"],
  ];
  const name = classes.find(([types]) => types.test(type))?.[1] ?? ("detail" in init ? "CustomEvent" : "Event");
  for (const list of ["touches", "targetTouches", "changedTouches"]) {
    init[list] &&= init[list].map((touch) => (touch instanceof Touch ? touch : new Touch({ target: el, ...touch })));
  }
  el.dispatchEvent(new (globalThis[name] ?? Event)(type, { bubbles: true, cancelable: true, composed: true, ...init }));
}
