// Each visible text of the page with its contrast ratio, as WCAG 2 defines it.
() => {
    document.body.getBoundingClientRect();
    for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
    const luminance = () => {
        const [red, green, blue] = [...pixel.getImageData(0, 0, 1, 1).data].map(value => value / 255).map(
            value => value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
    };
    const paint = (colour, opacity) => {
        Object.assign(pixel, {fillStyle: colour, globalAlpha: opacity}).fillRect(0, 0, 1, 1);
    };
    const probe = document.body.appendChild(document.createElement("i"));
    probe.style.color = "Canvas";
    const paper = getComputedStyle(probe).color;
    probe.remove();

    const found = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const text = walker.currentNode.data.trim(), element = walker.currentNode.parentElement, styles = [];
        const visible = element.checkVisibility({opacityProperty: true, visibilityProperty: true});
        if (!text || !visible || element.closest("[aria-hidden=true], .sr-only")) continue;
        for (let each = element; each; each = each.parentElement) styles.unshift(getComputedStyle(each));
        let opacity = 1;
        paint(paper, 1);
        for (const style of styles) paint(style.backgroundColor, opacity *= style.opacity);
        const behind = luminance();
        paint(styles.at(-1).color, opacity);
        const ratio = (luminance() + 0.05) / (behind + 0.05);
        found.push([text, Math.max(ratio, 1 / ratio)]);
    }
    return found;
}
