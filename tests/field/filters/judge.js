// Reads {list, requests} as JSON, and writes whether Ghostery's engine blocks each request.
const { FiltersEngine, Request } = require("@ghostery/adblocker");

const { list, requests } = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const engine = FiltersEngine.parse(list, { loadCosmeticFilters: false });
const verdicts = requests.map(([url, sourceUrl, type]) => {
  const { match, filter, exception } = engine.match(Request.fromRawDetails({ url, sourceUrl, type }));
  return [match, String(exception ?? filter ?? "")];
});
process.stdout.write(JSON.stringify(verdicts));
