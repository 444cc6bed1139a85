#include "report/html/layout.hpp"

#include <inja/inja.hpp>

#include "report/html/style.hpp"
#include "report/table.hpp"

namespace trtdyno::report {
namespace {

// Whatever is not HTML already goes through text().
constexpr std::string_view kPageTemplate = R"html(<!doctype html>
<html lang=en><head><meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>trtdyno: {{ text(title) }}</title><style>{{ style }}</style></head>
<body><h1>trtdyno report</h1>
<section id="verdict">{% for line in verdict %}<p>{{ text(line) }}</p>{% endfor %}</section>
{% if results %}
<section id="results"><h2>Results</h2>
<p class=small>{{ text(results.heading) }}</p>{{ results.table }}</section>
{% endif %}
{% if trends != "" %}
<section id="trends"><h2>Trends</h2><div class=charts>{{ trends }}</div></section>
{% endif %}
{% if tuning %}
<section id="tuning"><h2>Tuning</h2>
<div class=charts>{{ tuning.charts }}</div>{{ tuning.losses }}
<h3>The winner's regions</h3>{{ tuning.regions }}
<details><summary>Every trial</summary>{{ tuning.trials }}</details></section>
{% endif %}
{% if timings or power != "" %}
<section id="latency"><h2>Latency and power</h2>
{% for one in timings %}<h3>{{ text(one.id) }}</h3><div class=charts>{{ one.html }}</div>{% endfor %}
{% if power != "" %}<div class=charts>{{ power }}</div>{% endif %}</section>
{% endif %}
{% if comparisons != "" %}
<section id="comparisons"><h2>Comparisons</h2>{{ comparisons }}</section>
{% endif %}
{% if sweep != "" %}
<section id="sweep"><h2>Side by side</h2><div class=charts>{{ sweep }}</div></section>
{% endif %}
{% if tasks %}
<section id="accuracy"><h2>Accuracy</h2>
{% for one in tasks %}<h3>{{ text(one.id) }}</h3>{{ one.html }}{% endfor %}</section>
{% endif %}
{% if layers %}
<section id="layers"><h2>Layers</h2>
{% for one in layers %}<h3>{{ text(one.id) }}</h3>{{ one.html }}{% endfor %}</section>
{% endif %}
{% if outputs %}
<section id="outputs"><h2>Outputs</h2>
{% for one in outputs %}<h3>{{ text(one.id) }}</h3>{{ one.html }}{% endfor %}</section>
{% endif %}
{% if machines %}
<section id="machine"><h2>Machine and mode</h2>
{% for one in machines %}
<details{% if length(machines) == 1 %} open{% endif %}><summary>{{ text(one.title) }}</summary>
{{ one.table }}
<ul class=small>{% for note in one.notes %}<li>{{ text(note) }}</li>{% endfor %}</ul></details>
{% endfor %}
</section>
{% endif %}
{% if warnings %}
<section id="warnings"><h2>Warnings</h2>
<ul>{% for warning in warnings %}<li>{{ text(warning) }}</li>{% endfor %}</ul></section>
{% endif %}
{% if runs %}
<section id="reproduce"><h2>To reproduce</h2>
{% for run in runs %}
{% if run.command != "" %}<pre>{{ text(run.command) }}</pre>{% endif %}
<p class=small>{{ text(run.system) }}</p>
{% endfor %}
</section>
{% endif %}
</body></html>
)html";

}  // namespace

std::string lay_out_page(const Json& page) {
  inja::Environment templates;
  templates.set_trim_blocks(true);
  templates.add_callback("text", 1, [](inja::Arguments& arguments) {
    return escape_html(arguments.front()->get_ref<const std::string&>());
  });
  templates.add_callback("style", 0, [](inja::Arguments& /*none*/) { return kStyle; });
  // It keeps pointers into objects that it adds to, so it cannot work on our ordered ones.
  return templates.render(kPageTemplate, inja::json(page));
}

}  // namespace trtdyno::report
