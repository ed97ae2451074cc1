import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "./Button";
import { Dialog } from "./Dialog";
import { ErrorNotice } from "./Notice";

interface Props {
  title: string;
  /** The label of the button that goes ahead. */
  verb: string;
  danger?: boolean;
  action: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Says what an action will do before it is done. It closes on success, and otherwise shows the refusal. */
export function Confirm({ title, verb, danger, action, onClose, children }: Props) {
  const { mutate, isPending, error } = useMutation({ mutationFn: action, onSuccess: onClose });
  return (
    <Dialog title={title} onClose={onClose}>
      <p>{children}</p>
      <ErrorNotice error={error} />
      <div className="actions">
        <Button onClick={onClose}>Go back</Button>
        <Button look={danger ? "danger" : "primary"} disabled={isPending} onClick={() => mutate()}>
          {verb}
        </Button>
      </div>
    </Dialog>
  );
}
