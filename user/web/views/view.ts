/** One tab below the timeline. */
export interface View {
  render(): void;
  /** Another tab is shown. */
  rest(): void;
}
