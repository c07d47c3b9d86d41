import { useCall } from "../api";
import { Section } from "../forms/inputs";
import type { Deployed, Endpoint, Port } from "../types";

export function Endpoints({ deployed }: { deployed: Deployed }) {
  const { answer, error } = useCall("endpoints", deployed, 5);
  if (!answer?.length) return error ? <p className="help">Services are not known: {error}</p> : null;
  return (
    <Section title="Services">
      {answer.map((endpoint) => (
        <div key={endpoint.name} className="fact-line">
          <strong>{endpoint.name}</strong> {endpoint.address}
          {endpoint.ports.map((port) => (
            <Ways key={`${port.protocol} ${port.number}`} {...{ deployed, endpoint, port }} />
          ))}
        </div>
      ))}
    </Section>
  );
}

/** How a port is reached from outside the cluster. */
function Ways({ deployed, endpoint, port }: { deployed: Deployed; endpoint: Endpoint; port: Port }) {
  const { name, service, protocol, hosts } = endpoint;
  const scheme = protocol === "https" || port.number === 443 ? "https" : "http";
  const isSite =
    port.protocol === "TCP" && (/^https?$/.test(protocol) || [80, 443, 8080].includes(port.number));
  const { context, namespace } = deployed;
  const site = new URLSearchParams({ context, namespace, service, port: String(port.number), scheme });
  const link = (href: string, text: string) => (
    <a href={href} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
  return (
    <>
      {isSite && (
        <p>
          {link(`site?${site}`, `Open ${name}${endpoint.ports.length > 1 ? ` at port ${port.number}` : ""}`)}
        </p>
      )}
      {hosts.map((host) => {
        const address = `${host.includes(":") ? `[${host}]` : host}:${port.number}`;
        return <p key={host}>Load balancer {isSite ? link(`${scheme}://${address}/`, address) : address}</p>;
      })}
      {port.node_port && (
        <p>
          NodePort {port.node_port} leads to port {port.number}
        </p>
      )}
    </>
  );
}
