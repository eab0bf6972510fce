export function download(name: string, type: string, content: string): void {
  const href = URL.createObjectURL(new Blob([content], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const styles = ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-family", "font-size", "font-weight", "text-anchor"];

/** A picture on its own has no style sheet, so each element takes along the styles that it has now. */
export function downloadPicture(name: string, picture: SVGSVGElement): void {
  const copy = picture.cloneNode(true) as SVGSVGElement;
  const copies = [copy, ...copy.querySelectorAll<SVGElement>("*")];
  [picture, ...picture.querySelectorAll("*")].forEach((element, i) => {
    const computed = getComputedStyle(element);
    for (const style of styles) {
      copies[i]?.removeAttribute(style);
      copies[i]?.style.setProperty(style, computed.getPropertyValue(style));
    }
  });
  copy.style.background = getComputedStyle(picture.closest(".card") ?? document.body).backgroundColor;
  download(name, "image/svg+xml", new XMLSerializer().serializeToString(copy));
}
