import { ChevronsUpDown, Folder, Laptop } from "lucide-react";
import { useState } from "react";
import { useLocation, useNavigate } from "react-router";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { inProject } from "./links";
import { useProject, useSession } from "./project";

export function ProjectPicker() {
  const project = useProject();
  const [open, setOpen] = useState(false);
  if (useSession().mode === "local") {
    return (
      <div className="project row muted">
        <Laptop aria-hidden /> This machine
      </div>
    );
  }
  return (
    <>
      <button type="button" className="project button" aria-label={`Project: ${project}`} onClick={() => setOpen(true)}>
        <Folder aria-hidden />
        <span className="grow clip">{project}</span>
        <ChevronsUpDown aria-hidden />
      </button>
      {open && <Projects onClose={() => setOpen(false)} />}
    </>
  );
}

/** People may have rights in a namespace without the right to list them, so any name can be typed. */
function Projects({ onClose }: { onClose: () => void }) {
  const { projects } = useSession();
  const [text, setText] = useState("");
  const navigate = useNavigate();
  const section = useLocation().pathname.split("/")[1];

  function choose(project: string) {
    onClose();
    void navigate(inProject(`/${section}`, project));
  }

  return (
    <Dialog title="Choose a project" onClose={onClose}>
      <form className="stack" action={() => choose(text)}>
        <Field label="Namespace" hint="Pick one below, or type its name and press Enter.">
          {(control) => (
            <input
              {...control}
              required
              pattern="[a-z0-9\-]{1,63}"
              autoCapitalize="none"
              value={text}
              onChange={({ target }) => setText(target.value)}
            />
          )}
        </Field>
        <div className="row wrap">
          {projects
            .filter((project) => project.includes(text))
            .slice(0, 50)
            .map((project) => (
              <Button key={project} icon={Folder} onClick={() => choose(project)}>
                {project}
              </Button>
            ))}
        </div>
      </form>
    </Dialog>
  );
}
