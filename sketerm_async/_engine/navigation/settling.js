// How far a page is from showing its content.
{
  // Less text than this, outside headings and navigation, may be only the frame of a page.
  const SHELL_CHARS = 100;
  // With less than this, an empty container may be where the content will go.
  const SHORT_CHARS = 1000;
  const OBSERVED = { subtree: true, childList: true, characterData: true };
  const UNSEEN = "script, style, noscript, template";
  const SURROUNDINGS =
    "h1, h2, nav, header, footer, aside, [role=navigation], [role=banner], [role=contentinfo]";
  const QUOTED = "a, code, pre, q, samp, blockquote";
  const SCRIPTED =
    'script:not([type*=json], [type^="text/x-"]), [onload], meta[http-equiv=refresh i]';

  let observer = null;
  let changedAt = null;

  const isShown = (element) =>
    element.checkVisibility({ visibilityProperty: true }) ||
    (getComputedStyle(element).display === "contents" && isShown(parentOf(element)));
  const parentOf = (node) => node.parentElement ?? node.parentNode.host;

  function isInView(element) {
    const box = element.getBoundingClientRect();
    return isShown(element) && box.width > 1 && box.bottom > 0 && box.top < innerHeight;
  }

  // An animation of styles, or of elements with no text, changes nothing that is read.
  function changesText({ type, target, addedNodes, removedNodes }) {
    const element = target instanceof Element ? target : target.parentElement;
    if (element?.closest(`head, ${UNSEEN}`)) return false;
    const nodes = type === "characterData" ? [target] : [...addedNodes, ...removedNodes];
    return nodes.some((node) => !node.matches?.(UNSEEN) && node.textContent?.trim());
  }

  function* shownTexts(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (node.shadowRoot instanceof ShadowRoot) {
        observer.observe(node.shadowRoot, OBSERVED);
        yield* shownTexts(node.shadowRoot);
      } else if (node.nodeType === Node.TEXT_NODE && node.data.trim() && isShown(parentOf(node))) {
        yield [node.data.trim(), parentOf(node)];
      }
    }
  }

  function saysLoading(body, loadingText) {
    if (Array.from(body.querySelectorAll("[aria-busy=true]")).some(isInView)) return true;
    const pattern = new RegExp(loadingText, "i");
    const walker = document.createTreeWalker(body, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (node.length > 200 || !pattern.test(node.data.trim())) continue;
      const holder = node.parentElement;
      const standsAlone = holder.textContent.trim() === node.data.trim();
      if (standsAlone && !holder.closest(QUOTED) && isInView(holder)) return true;
    }
    return false;
  }

  function hasEmptyContainer(body) {
    const containers = body.querySelectorAll(":is(div, section, span, p, ul, tbody)[id], main");
    const isBlank = (each) => !each.firstElementChild && /^[\s.…-]*$/.test(each.textContent);
    return Array.from(containers).some((each) => isBlank(each) && isShown(each));
  }

  function contentOf(body, isScripted, loadingText) {
    let all = 0;
    let own = 0;
    let last = "";
    for (const [text, holder] of shownTexts(body)) {
      all += (last = text).length;
      if (!holder.closest(SURROUNDINGS)) own += text.length;
      if (own >= SHORT_CHARS) break;
    }
    const isPlaceholder = all === last.length && new RegExp(loadingText, "i").test(last);
    if (isPlaceholder || (isScripted && saysLoading(body, loadingText))) return "loading";
    if (!all) {
      const others = body.querySelectorAll("iframe, frame, input, textarea, select");
      return Array.from(others).some(isInView) ? "shell" : "empty";
    }
    if (own < SHELL_CHARS) return "shell";
    return own < SHORT_CHARS && hasEmptyContainer(body) ? "short" : "full";
  }

  const refreshes = () => !!document.querySelector("meta[http-equiv=refresh i]");
  const hasSetTimers = () => api.pageTimers() > 0 || refreshes();

  // Most libraries set a timer as they start. One in the page's own markup is more often meant.
  const writesTimers = () =>
    Array.from(document.scripts).some((script) => /\bset(Timeout|Interval)\b/.test(script.text));

  // The answer of `page_world/timers.js` to an event, or null if the page does not have it.
  api.askTimers = (event) => {
    let answer = null;
    const take = ({ detail }) => (answer = String(detail));
    addEventListener(`${event}.answer`, take);
    dispatchEvent(new Event(event));
    removeEventListener(`${event}.answer`, take);
    return answer;
  };

  api.shownText = () => document.body?.innerText ?? "";

  const listsAllTimers = (event) =>
    api.askTimers(`${event}.whole`) === "true" && !refreshes() &&
    Number(api.askTimers(`${event}.count`)) === api.pageTimers();

  // With `shortOnly`, timers are listed only for a short page.
  api.progress = async (loadingText, timersEvent, shortOnly) => {
    if (!observer) {
      observer = new MutationObserver((records) => {
        if (records.some(changesText)) changedAt = performance.now();
      });
      observer.observe(document, OBSERVED);
      await api.firstFrames();
    }
    const body = document.body ?? document.documentElement;
    const timers = hasSetTimers();
    const scripted = timers || !!document.querySelector(SCRIPTED);
    const content = body ? contentOf(body, scripted, loadingText) : "empty";
    const pending = !timers ? "[]" : shortOnly && content !== "short" ? null : api.askTimers(timersEvent);
    return {
      pending: pending ?? "[]",
      content,
      scripted,
      timers: timers && (content === "full" ? !pending && writesTimers() : content !== "short" || !listsAllTimers(timersEvent)),
      still: changedAt && (performance.now() - changedAt) / 1000,
    };
  };
}
