// The address holds the view, so Back, reload and links work.
import { isSame } from "./manifest/data";
import { close, keyOf, open, originOf, type Origin } from "./opening";
import { attempt, deployedOf, useStore, type Place, type State } from "./store";

const VIEWS: Place["view"][] = ["canvas", "source", "running"];
/** A change of anything else replaces the history's entry, so that Back does not retrace every click. */
const STEPS = ["file", "draft", "name", "view", "root", "in"];

const current = () => new URLSearchParams(location.hash.slice(1));

function addressOf(state: State): URLSearchParams {
  const { home, target, view, root, trail, selection, instance, panel } = state;
  if (view === "list") return new URLSearchParams();
  // With its name, a drawing that was deployed can be found again by those who do not have it.
  const origin =
    home.kind === "cluster"
      ? home.deployed
      : {
          ...originOf(home),
          ...target,
          name: (home.kind === "draft" && view === "running" && deployedOf(state)?.name) || "",
        };
  const pairs = [
    ...Object.entries({ ...origin, view, root: root ? String(root) : "", instance, panel }),
    ...trail.map((member) => ["in", member]),
    ...selection.map((id) => ["select", id]),
  ];
  return new URLSearchParams(pairs.filter(([, value]) => value) as string[][]);
}

let visits = 0;

async function visit(): Promise<void> {
  const address = current();
  const {
    file,
    draft,
    context = "",
    namespace,
    name,
    instance = "",
    panel = "",
  } = Object.fromEntries(address);
  const deployed = context && namespace && name ? { deployed: { context, namespace, name } } : undefined;
  const origin: Origin | undefined = file ? { file } : draft ? { draft } : deployed;
  if (!origin) return close();
  const view =
    VIEWS.find((each) => each === address.get("view")) ?? (origin === deployed ? "running" : "canvas");
  const [root, trail, selection] = [
    Number(address.get("root")) || 0,
    address.getAll("in"),
    address.getAll("select"),
  ];
  const place = { view, root, trail, selection, instance, panel };
  const state = useStore.getState();
  const target = namespace && origin !== deployed ? { context, namespace } : undefined;
  if (keyOf(origin) === keyOf(originOf(state.home))) {
    return useStore.setState({ ...place, ...(target && !isSame(target, state.target) && { target }) });
  }
  await open(origin, place, target).catch((error) =>
    draft && deployed ? open(deployed, place) : Promise.reject(error),
  );
}

export function followAddress(): void {
  const follow = async () => {
    visits++;
    await attempt(visit);
    visits--;
  };
  useStore.subscribe((now, before) => {
    const [next, last] = [addressOf(now), addressOf(before)];
    if (String(next) === String(last)) return;
    const isStep = !visits && STEPS.some((key) => String(next.getAll(key)) !== String(last.getAll(key)));
    history[isStep ? "pushState" : "replaceState"](null, "", `#${next}`);
  });
  addEventListener("popstate", follow);
  void follow();
}
