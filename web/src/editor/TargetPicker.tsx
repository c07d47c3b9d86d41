import { useCall } from "../api";
import { Choice, Field, TextInput, type Option } from "../forms/inputs";
import { useStore } from "../store";

export function TargetPicker() {
  const { session, target, manifest } = useStore();
  const { context } = target;
  const namespaces = useCall("namespaces", context ? { context } : null).answer;
  const written = [...new Set(manifest.resources.map((each) => each.namespace))];
  const isFixed = written.length > 0 && written.every(Boolean);
  const choose = (chosen: string) => {
    const isUntouched = !context && target.namespace === "default" && !written.includes("default");
    const own = session!.contexts.find(({ name }) => name === chosen)?.namespace;
    useStore.setState({ target: { context: chosen, namespace: (isUntouched && own) || target.namespace } });
  };
  return (
    <div className="target">
      <Field label="Cluster">
        <Choice
          value={context}
          options={[["", "None"], ...session!.contexts.map(({ name }): Option => [name, name])]}
          onChoose={choose}
        />
      </Field>
      <fieldset
        disabled={isFixed}
        title={isFixed ? "Every object of the source names its namespace" : "For objects that name none"}
      >
        <Field label="Namespace">
          <TextInput
            value={isFixed ? written.join(", ") : target.namespace}
            suggestions={namespaces}
            onCommit={(typed) =>
              useStore.setState({ target: { context, namespace: typed.trim() || "default" } })
            }
          />
        </Field>
      </fieldset>
    </div>
  );
}
