/** One tab below the timeline. */
export interface View {
  render(): void;
  /** Is called when another tab is shown, to cancel this one's requests. */
  rest(): void;
}
