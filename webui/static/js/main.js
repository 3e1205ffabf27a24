// The frame around the views: which one is shown, and when the page is drawn.

import { asFailure, askTerms, token } from './api.js';
import { banners, liveness } from './banners.js';
import { cluster } from './cluster.js';
import { element, h, render } from './dom.js';
import { empty, heading } from './parts.js';
import { path } from './route.js';
import { applicationView } from './views/application.js';
import { applicationsView } from './views/applications.js';
import { configView } from './views/config.js';
import { estimatesView } from './views/estimates.js';
import { eventsView } from './views/events.js';
import { nodeView } from './views/node.js';
import { nodesView } from './views/nodes.js';
import { overview } from './views/overview.js';
import { profilesView } from './views/profiles.js';
import { servicesView } from './views/services.js';
import { account, signIn } from './views/token.js';
import { usageView } from './views/usage.js';

/** @import { View } from './route.js' */

/** @type {{name: string, title: string, view: View, item?: View}[]} */
const routes = [
  { name: '', title: 'Overview', view: overview },
  { name: 'applications', title: 'Applications', view: applicationsView, item: applicationView },
  { name: 'usage', title: 'Usage', view: usageView },
  { name: 'nodes', title: 'Nodes', view: nodesView, item: nodeView },
  { name: 'profiles', title: 'Profiles', view: profilesView },
  { name: 'services', title: 'Services', view: servicesView, item: nodeView },
  { name: 'estimates', title: 'Estimates', view: estimatesView },
  { name: 'events', title: 'Events', view: eventsView },
  { name: 'config', title: 'Config', view: configView },
];

/** @type {View} */
const notFound = () => () => [
  heading('Not found', ''),
  h('div.card', empty('The dashboard has no such page', 'The address may be mistyped.', h('a', { href: '#/' }, 'Go to the overview'))),
];

const main = element('main');
let shown = enter();

function enter() {
  const [name, id = ''] = path();
  const route = routes.find((other) => other.name === name);
  const visit = new AbortController();
  const view = (id ? route?.item : route?.view) ?? notFound;
  return { route, visit, draw: view(visit.signal, id) };
}

function draw() {
  const status = token.wanted ? undefined : cluster.value;
  document.title = [shown.route?.title, status?.framework.name ?? 'Bobbin'].filter(Boolean).join(' · ');
  render(element('nav'), routes.map((route) =>
    h('a', { href: `#/${route.name}`, 'aria-current': route === shown.route ? 'page' : undefined }, route.title)));
  render(element('#liveness'), !token.wanted && liveness());
  render(element('#banners'), !token.wanted && banners());
  main.classList.toggle('stale', Boolean(status && cluster.failure));
  const asking = document.querySelector('#sign-in');
  render(main, [token.wanted && signIn(), status && shown.draw(status)]);
  if (token.wanted && !asking) {
    element('#sign-in input').focus();
    askTerms().then(draw, asFailure);
  }
  render(element('footer'), status && [
    h('span', `Bobbin ${status.version}`),
    h('span.id', { title: 'Framework ID' }, status.framework.id),
    account(status.caller),
  ]);
}

addEventListener('redraw', draw);
addEventListener('hashchange', () => {
  shown.visit.abort();
  shown = enter();
  render(main, []); // Otherwise one view's inputs would pass to the next.
  draw();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
element('#skip').onclick = () => main.focus();
// The figures grow older while no answer comes.
setInterval(() => document.hidden || Date.now() - cluster.at < 3000 || draw(), 1000);
draw();
