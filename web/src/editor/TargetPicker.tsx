import { useCall } from "../api";
import { Choice, Field, TextInput, type Option } from "../forms/inputs";
import { drawable } from "../manifest/scope";
import { useStore } from "../store";

export function TargetPicker() {
  const { session, target, manifest, root } = useStore();
  const { context } = target;
  const namespaces = useCall("namespaces", context ? { context } : null).answer;
  const written = drawable(manifest)[root]?.namespace;
  const choose = (chosen: string) => {
    const namespace =
      (!context && session!.contexts.find(({ name }) => name === chosen)?.namespace) || target.namespace;
    useStore.setState({ target: { context: chosen, namespace } });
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
      <fieldset disabled={Boolean(written)} title={written ? "The source names its namespace" : undefined}>
        <Field label="Namespace">
          <TextInput
            value={written || target.namespace}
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
