// Asking the page's checker directly.

/**
 * @param {import("puppeteer-core").Page} page
 * @param {{ name: string, text: string, constants?: Record<string, string> }} subject
 * @param {string} target
 * @param {string} scope
 * @returns {Promise<{ results: any[], seconds: number }>}
 */
export function checkInPage(page, subject, target, scope) {
  return page.evaluate(
    async (request) => {
      const { call } = await import(new URL("api.js", location.href).href);
      const began = performance.now();
      const { results } = await call("check", request, { queue: "direct" });
      return { results, seconds: (performance.now() - began) / 1000 };
    },
    { subject, target, scope, asked: true },
  );
}
