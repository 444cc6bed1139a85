#pragma once

#include <string_view>

namespace trtdyno::report {

inline constexpr std::string_view kStyle = R"css(
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --ink: #1b2029; --soft: #59616e;
  --rule: #dfe3e9; --main: #2563c9; --good: #13794a; --bad: #c2332b; --note: #b06200; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151a; --card: #1b2027; --ink: #e7eaef; --soft: #a3acb9;
    --rule: #333a45; --main: #74a7f7; --good: #4cc38a; --bad: #f58078; --note: #f0b253; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 80rem; padding: 1rem; background: var(--page); color: var(--ink);
  font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { font-size: 1rem; color: var(--soft); margin: .5rem 0; }
h2 { font-size: 1.2rem; margin: 0 0 .5rem; }
h3 { font-size: 1rem; margin: 1.25rem 0 .25rem; }
h4 { font-size: .9rem; margin: .5rem 0 0; }
section { background: var(--card); border: 1px solid var(--rule); border-radius: .5rem;
  padding: 1rem; margin: 0 0 1rem; }
#verdict { border-left: .3rem solid var(--main); }
#verdict p { margin: .25rem 0; }
#verdict p:first-of-type { font-size: 1.25rem; font-weight: 600; }
#warnings { border-left: .3rem solid var(--note); }
.small, figcaption, ol { color: var(--soft); font-size: .85rem; margin: .25rem 0; }
.scroll { overflow-x: auto; margin: .5rem 0; /* A shadow shows that a table goes on. */
  background: linear-gradient(var(--card), var(--card)) right / 1.5rem 100% no-repeat local,
    linear-gradient(to left, #8888, transparent) right / 1rem 100% no-repeat; }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .3rem .7rem .3rem 0; text-align: left; vertical-align: top;
  border-bottom: 1px solid var(--rule); overflow-wrap: normal; }
th { color: var(--soft); font-weight: 600; }
.number { text-align: right; }
td.number { white-space: nowrap; }
@media (max-width: 50rem) { #results td, #tuning td, #outputs td { white-space: nowrap; } }
pre { background: var(--page); padding: .6rem; border-radius: .3rem; white-space: pre-wrap; }
summary { cursor: pointer; color: var(--soft); }
.charts { display: grid; gap: .5rem 1.5rem;
  grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr)); }
figure { margin: 0; }
svg { width: 100%; height: auto; font-size: 13px; fill: var(--soft); }
.grid { stroke: var(--rule); }
.label { fill: var(--ink); }
.bar, .dot { fill: var(--main); }
.bar { opacity: .8; }
.winner { fill: var(--good); stroke: var(--ink); }
.over { fill: var(--card); stroke: var(--bad); stroke-width: 1.5; }
.mark { fill: var(--note); opacity: .35; }
.band { fill: var(--main); opacity: .2; }
.line, .thread, .limit { fill: none; stroke: var(--main); stroke-width: 1.5; }
.thread { opacity: .4; }
.boxes { background: var(--page); max-height: 22rem; }
.old, .new { fill: none; stroke: #1e78ff; stroke-width: 2.5; vector-effect: non-scaling-stroke;
  pointer-events: all; }
.new { stroke: #ff9500; stroke-dasharray: 5 4; }
.limit { stroke: var(--note); stroke-dasharray: 5 4; }
.fp32 { fill: var(--note); background: var(--note); }
.half { fill: var(--main); background: var(--main); }
.quantised { fill: var(--good); background: var(--good); }
.overhead { fill: var(--bad); background: var(--bad); }
.other { fill: var(--soft); background: var(--soft); }
.key { margin-right: 1rem; white-space: nowrap; }
.key i { display: inline-block; width: .7rem; height: .7rem; margin-right: .3rem; }
.findings { color: var(--ink); font-size: .95rem; }
.strip { height: 2rem; display: block; }
.graph { max-height: 26rem; overflow: auto; margin: .5rem 0; border: 1px solid var(--rule); }
.graph svg { width: revert-layer; height: revert-layer; }
.graph rect { scroll-margin: 6rem; }
.graph :target { stroke: var(--ink); stroke-width: 3; }
.edge { fill: none; stroke: var(--soft); opacity: .6; }
.row { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0 1rem;
  font-size: .9rem; margin: .4rem 0; }
.track { position: relative; width: 100%; height: .7rem; background: var(--page); }
.track i { position: absolute; height: 100%; min-width: 4px; background: var(--main); }
.track .margin { background: var(--soft); opacity: .35; }
.track .faster { background: var(--good); }
.track .slower { background: var(--bad); }
)css";

}  // namespace trtdyno::report
